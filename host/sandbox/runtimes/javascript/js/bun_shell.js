// Bun's `$`, run by the sandbox's shell.

const process = require("./process");
const { spawnSync } = require("./child_process");

/** @param {any} value @returns {string} */
function quote(value) {
  if (Array.isArray(value)) return value.map(quote).join(" ");
  return value?.raw ?? `'${String(value).replaceAll("'", String.raw`'\''`)}'`;
}

/** A command that runs when it is first awaited. */
class Command {
  #line;
  /** @type {{ cwd?: string, env?: object, quiet?: boolean, throws: boolean }} */
  #settings = { throws: true };
  /** @type {Promise<any> | undefined} */
  #result;

  /** @param {string} line */
  constructor(line) {
    this.#line = line;
  }

  #with(settings) {
    Object.assign(this.#settings, settings);
    return this;
  }

  cwd = (cwd) => this.#with({ cwd });
  env = (env) => this.#with({ env });
  quiet = () => this.#with({ quiet: true });
  throws = (throws) => this.#with({ throws });
  nothrow = () => this.throws(false);
  text = () => this.quiet().then((output) => output.text());
  json = () => this.text().then(JSON.parse);

  async *lines() {
    yield* (await this.text()).split("\n");
  }

  async #run() {
    const { cwd, env, quiet, throws } = this.#settings;
    const { error, status, stdout, stderr } = spawnSync("sh", ["-c", this.#line], { cwd, env });
    if (error) throw error;
    if (!quiet) for (const [name, bytes] of Object.entries({ stdout, stderr })) process[name].write(bytes);
    const text = () => String(stdout);
    const output = { exitCode: status, stdout, stderr, text, json: () => JSON.parse(text()) };
    if (status !== 0 && throws) throw Object.assign(new Error(`Failed with exit code ${status}`), output);
    return output;
  }

  // oxlint-disable-next-line no-thenable
  then(resolve, reject) {
    return (this.#result ??= this.#run()).then(resolve, reject);
  }

  catch(reject) {
    return this.then(undefined, reject);
  }
}

module.exports = (/** @type {TemplateStringsArray} */ parts, ...values) =>
  new Command(String.raw(parts, ...values.map(quote)));
