// Globals that QuickJS has beyond the language.

declare const performance: { now(): number; timeOrigin: number };
declare function queueMicrotask(callback: () => void): void;
declare function atob(data: string): string;
declare function btoa(data: string): string;
declare class DOMException extends Error {
  constructor(message?: string, name?: string);
}

interface ErrorConstructor {
  prepareStackTrace(error: Error, sites: any[]): string;
}
