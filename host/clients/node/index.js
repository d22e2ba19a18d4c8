export { serve } from "./client.js";
export { REFUSED, RpcError } from "./connection.js";
export { findProgram } from "./program.js";
