const process = require("./process");

/** A lone string, the usual case, needs no formatter. @param {unknown[]} args */
const format = (args) =>
  args.length === 1 && typeof args[0] === "string" ? args[0] : require("./inspect").format(...args);

/** Goes through the streams' `write`, which scripts replace in order to capture output. @param {any} streams */
function createConsole(streams) {
  let indent = "";
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {Map<string, number>} */
  const started = new Map();
  /** @param {"stdout" | "stderr"} name */
  const printer =
    (name) =>
    (...args) => {
      const text = format(args);
      (streams[name] ?? streams.stdout).write(
        `${indent}${indent ? text.replaceAll("\n", `\n${indent}`) : text}\n`,
      );
    };
  const [log, error] = [printer("stdout"), printer("stderr")];

  function group(...label) {
    if (label.length) log(...label);
    indent += "  ";
  }

  function timeLog(label = "default") {
    if (started.has(label)) log(`${label}: ${(performance.now() - Number(started.get(label))).toFixed(3)}ms`);
  }

  return {
    log,
    info: log,
    debug: log,
    error,
    warn: error,
    dir: (value, options) => log(require("./inspect").inspect(value, options)),
    trace: (...args) => error(new Error(format(args)).stack?.replace("Error", "Trace")),
    assert: (ok, ...args) => void (ok || error(`Assertion failed${args.length ? `: ${format(args)}` : ""}`)),
    table: (rows) => log(typeof rows === "object" && rows ? table(rows) : rows),
    group,
    groupCollapsed: group,
    groupEnd: () => void (indent = indent.slice(2)),
    count: (label = "default") =>
      log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
    countReset: (label = "default") => void counts.delete(label),
    time: (label = "default") => void started.set(label, performance.now()),
    timeLog,
    timeEnd(label = "default") {
      timeLog(label);
      started.delete(label);
    },
    clear() {},
  };
}

/** @param {object} data */
function table(data) {
  const { inspect } = require("./inspect");
  const records = Object.entries(data).map(([index, row]) => [
    index,
    Object(row) === row ? row : { Values: row },
  ]);
  const columns = [...new Set(records.flatMap(([, row]) => Object.keys(row)))];
  const cell = (row, column) =>
    column in row ? inspect(row[column], { depth: 0, breakLength: Infinity }) : "";
  const rows = [
    ["(index)", ...columns],
    ...records.map(([index, row]) => [index, ...columns.map((each) => cell(row, each))]),
  ];
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const rule = (left, middle, right) =>
    left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const [head, ...body] = rows.map(
    (row) => `│ ${row.map((text, column) => text.padEnd(widths[column])).join(" │ ")} │`,
  );
  return [rule("┌", "┬", "┐"), head, rule("├", "┼", "┤"), ...body, rule("└", "┴", "┘")].join("\n");
}

function Console(stdout, stderr) {
  return createConsole(stdout.write ? { stdout, stderr } : stdout);
}

module.exports = Object.assign(createConsole(process), { Console });
