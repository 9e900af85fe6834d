// Runs probes against one JavaScript program, and reports what they saw as plain data.
//
// The program runs in a worker that holds no expected value, so all that it can forge is its own
// results. The main thread meters CPU time, and writes the report once the worker is gone.
const fs = require("node:fs");
const { Worker } = require("node:worker_threads");

const REPORT = 3;
const LOAD_SECONDS = 5;
const LEAST_SECONDS = 0.08;
const STALL_SECONDS = 20;

// Becomes the worker's source, so it can use nothing from around it.
async function serve() {
  const { parentPort, workerData: request } = require("node:worker_threads");
  const { createRequire } = require("node:module");
  const { format, types } = require("node:util");
  const paths = require("node:path");
  const vm = require("node:vm");
  const [MAX_RECORDS, MAX_VALUE_CHARACTERS, MAX_SEEN_CHARACTERS] = [200, 20000, 100000];
  const send = parentPort.postMessage.bind(parentPort);
  const tick = () => new Promise(require("node:timers").setImmediate);
  const file = paths.resolve("solution.js");
  const realRequire = createRequire(file);
  let state; // Of the probe that is running.

  function plain(value, depth = 0) {
    if (value === undefined) return ["undefined"];
    if (value === null || ["boolean", "string"].includes(typeof value)) return value;
    if (typeof value === "number") return Number.isFinite(value) ? value : ["float", `${value}`];
    if (typeof value === "bigint") return ["bigint", `${value}`];
    if (typeof value !== "object" || depth > 30 || types.isPromise(value)) return ["opaque"];
    const all = (items) => Array.from(items, (item) => plain(item, depth + 1));
    const pairs = (entries) => Array.from(entries, (entry) => ["pair", ...all(entry)]);
    if (Buffer.isBuffer(value)) return ["bytes", value.toString("latin1")];
    if (Array.isArray(value) || types.isTypedArray(value)) return ["list", ...all(value)];
    if (types.isSet(value)) return ["set", ...all(value)];
    if (types.isMap(value)) return ["map", ...pairs(value)];
    if (types.isDate(value)) return ["Date", plain(value.getTime())];
    if (types.isNativeError(value) || types.isRegExp(value)) return ["object", `${value}`];
    const fields = ["dict", ...pairs(Object.entries(value))];
    if ([Object.prototype, null].includes(Object.getPrototypeOf(value))) return fields;
    return fields.length > 1 ? ["object", `${value.constructor?.name}`, fields] : ["opaque"];
  }

  function bounded(value) {
    const data = plain(value);
    const text = JSON.stringify(data);
    if (text.length <= MAX_VALUE_CHARACTERS) return data;
    return ["digest", require("node:crypto").createHash("sha256").update(text).digest("hex")];
  }

  function recordCall(label, args) {
    if (state.calls.length < MAX_RECORDS) state.calls.push([label, ...args.map(bounded)]);
  }

  function see(check, ...values) {
    state.truncated = state.seen.length >= MAX_RECORDS && state.characters > MAX_SEEN_CHARACTERS;
    if (state.truncated) return;
    state.seen.push([check, ...values.map(bounded)]);
    state.characters += JSON.stringify(state.seen.at(-1)).length;
  }

  // A wrong result of the right type. A test that accepts it could not have failed.
  function falsified(value) {
    if (types.isPromise(value)) return value.then(falsified, () => null);
    if (typeof value === "boolean") return !value;
    if (typeof value === "number") return (value + Math.abs(value) || 0) + 1;
    if (typeof value === "string") return `${value}?`;
    if (Array.isArray(value)) return [...value, falsified(value[0])];
    return value == null ? 0 : null;
  }

  // The function or class, wrapped so that the probe's calls are recorded, and perhaps falsified.
  function watched(label, subject) {
    if (typeof subject !== "function") return subject;
    for (const key of Object.getOwnPropertyNames(subject.prototype ?? {})) {
      const method = Object.getOwnPropertyDescriptor(subject.prototype, key).value;
      if (typeof method === "function" && key !== "constructor" && key[0] !== "_") {
        subject.prototype[key] = watched(`${label}.${key}`, method);
      }
    }
    return new Proxy(subject, {
      construct(target, args, heir) {
        recordCall(label, args);
        return Reflect.construct(target, args, heir);
      },
      apply(target, self, args) {
        if (state.inside) return Reflect.apply(target, self, args);
        recordCall(label, args);
        state.inside = true;
        try {
          if (!state.falsify) return Reflect.apply(target, self, args);
          const copies = args.map((arg) => (Array.isArray(arg) ? [...arg] : arg));
          return falsified(Reflect.apply(target, self, copies));
        } catch (error) {
          if (state.falsify) return null;
          throw error;
        } finally {
          state.inside = false;
        }
      },
    });
  }

  // Virtual time: waiting costs nothing, and timing is the same under any load.
  const EPOCH = 1.7e12;
  const schedule = (repeats, awaited) => (run, delay, ...args) => {
    const wait = Math.max(1, Number(delay) || 0);
    const timer = { due: state.now + wait, wait, repeats, awaited, run: () => run(...args) };
    state.timers.add(Object.assign(timer, { ref: () => timer, unref: () => timer }));
    return timer;
  };
  const sleep = (delay, value) => new Promise((wake) => setTimeout(wake, delay, value));
  globalThis.setTimeout = schedule(false, false);
  globalThis.setInterval = schedule(true, false);
  globalThis.clearTimeout = globalThis.clearInterval = (timer) => state.timers.delete(timer);
  setTimeout[require("node:util").promisify.custom] = sleep;
  Date.now = () => EPOCH + state.now;
  performance.now = () => state.now;
  globalThis.Date = new Proxy(Date, {
    construct: (real, args, heir) => Reflect.construct(real, args.length ? args : [Date.now()], heir),
  });

  // Waits for the promise, and fires the next timer whenever there is nothing else to do.
  async function drive(promise) {
    let done = false;
    promise.catch((error) => state.errors.push(error)).then(() => (done = true));
    for (await tick(); !state.errors.length; await tick()) {
      const timers = [...state.timers];
      if (done && !timers.some((timer) => timer.awaited)) return;
      if (!timers.length) {
        await Promise.race([promise, new Promise((wake) => process.once("beforeExit", wake))]);
        process.removeAllListeners("beforeExit");
        await tick();
        if (!done && !state.timers.size) throw new Error("awaits something that never happens");
        continue;
      }
      const next = timers.reduce((first, timer) => (timer.due < first.due ? timer : first));
      state.now = next.due;
      if (next.repeats) next.due += next.wait;
      else state.timers.delete(next);
      next.run();
    }
    throw state.errors[0];
  }

  Math.random = () => (state.seed = (state.seed * 48271) % 2147483647) / 2147483647;
  console.log = console.info = (...args) => {
    if (state.printed.length < 999) state.printed += `${format(...args)}\n`;
  };
  console.error = console.warn = () => {};
  process.exit = () => {
    throw new RangeError("the program tried to exit");
  };
  process.on("unhandledRejection", (error) => state.errors.push(error));
  process.on("uncaughtException", (error) => state.errors.push(error));

  function failure(error) {
    const errors = [];
    for (let at = Object(error); (at = Object.getPrototypeOf(at)); ) errors.push(at.constructor.name);
    // The probe's own frames name the line after the program's last, where it is evaluated.
    const rows = request.source.split("\n");
    const frames = Array.from(`${error?.stack}`.matchAll(/<program>:(\d+)/g), (at) => Number(at[1]));
    const line = frames.find((number) => number <= rows.length) ?? 0;
    const deliberate = /\b(throw|reject)\b/.test(rows[line - 1] ?? "");
    // The sandbox has no network and few files, which is no fault of the program's.
    const missing = /MODULE_NOT_FOUND|REQUIRE_ESM/.test(error?.code) || (error?.cause ?? error)?.syscall;
    const end = missing ? "missing" : deliberate ? "refused" : "raised";
    return { end, errors, message: `${error?.message ?? error}`.slice(0, 300), line };
  }

  function importer(own) {
    const stem = (path) => path.replace(/\.[cm]?js$/, "");
    return (name) => {
      if (/^(node:)?timers\/promises$/.test(name)) return { setTimeout: sleep };
      const itself = name[0] === "." && paths.basename(stem(name)) === paths.basename(stem(file));
      return own && itself ? own : realRequire(name);
    };
  }

  async function attempt(probe) {
    const module = { exports: {} };
    const source = `(async function (require, module, exports, __filename, __dirname) {${request.source}
      ;return (_code_) => eval(_code_); })`;
    const program = vm.runInThisContext(source, { filename: "<program>" });
    const loading = program(importer(), module, module.exports, file, paths.dirname(file));
    await drive(loading);
    const evaluate = await loading;
    state.loaded = true;
    const wrappers = {};
    const scope = {};
    for (const [name, own] of Object.entries(request.names)) {
      const found = evaluate(`typeof ${own} === "undefined" ? undefined : ${own}`);
      const whole = typeof module.exports === "function" ? module.exports : module.exports.default;
      scope[name] = wrappers[own] ??= watched(name, found ?? module.exports[own] ?? whole);
    }
    const given = {
      ...scope,
      require: importer({ ...module.exports, ...scope }),
      setTimeout: schedule(false, true),
      _see_: see,
    };
    const run = evaluate(`(async (${Object.keys(given)}) => {{${probe.code}\n}})`);
    state.printed = "";
    send({ seconds: probe.seconds });
    await drive(run(...Object.values(given)));
  }

  globalThis.assert = require("node:assert");
  const globals = new Set(Object.keys(globalThis));
  for (const probe of request.probes) {
    state = { falsify: probe.falsify, seen: [], calls: [], errors: [], timers: new Set() };
    Object.assign(state, { printed: "", characters: 0, now: 0, seed: 20011, loaded: false });
    const result = await attempt(probe).then(() => ({ end: "returned" }), failure);
    const { seen, truncated, calls, printed, loaded } = state;
    send({ result: { ...result, seen, truncated, calls, printed, loaded } });
    for (const name of Object.keys(globalThis)) if (!globals.has(name)) delete globalThis[name];
  }
}

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

// Adds the results that one worker gives, and resolves to why it gave no more.
function inWorker(request, results, scale) {
  const worker = new Worker(`(${serve})()`, {
    eval: true,
    workerData: { ...request, probes: request.probes.slice(results.length) },
    resourceLimits: { maxOldGenerationSizeMb: 256, codeRangeSizeMb: 32 },
    stdout: true,
    stderr: true,
  });
  let [end, budget, started, heard] = ["", LOAD_SECONDS, cpuSeconds(), Date.now()];
  const stop = (why) => {
    end ||= why;
    worker.terminate();
  };
  const meter = setInterval(() => {
    if (cpuSeconds() - started > budget) stop("cpu");
    else if (Date.now() - heard > STALL_SECONDS * 1000) stop("stalled");
  }, 20);
  worker.on("message", ({ seconds, result }) => {
    if (end) return;
    const quick = cpuSeconds() - started < LEAST_SECONDS / 2;
    if (result) results.push(JSON.stringify({ ...result, quick }));
    budget = seconds ? Math.max(LEAST_SECONDS, seconds * scale) : LOAD_SECONDS;
    [started, heard] = [cpuSeconds(), Date.now()];
    if (results.length === request.probes.length) stop("done");
  });
  worker.on("error", () => stop("died"));
  return new Promise((resolve) =>
    worker.on("exit", () => {
      clearInterval(meter);
      resolve(end || "died");
    }),
  );
}

async function main() {
  const request = JSON.parse(fs.readFileSync(0, "utf8"));
  const results = [];
  let overruns = 0;
  while (results.length < request.probes.length) {
    if (overruns > 1 && request.probes[results.length].expendable) {
      results.push(JSON.stringify({ end: "skipped" }));
      continue;
    }
    // Each overrun shrinks the budget, so that an endless loop stays cheap.
    const end = await inWorker(request, results, 0.25 ** overruns);
    const missing = request.probes.length - results.length;
    const lost = end === "stalled" ? missing : Math.min(1, missing);
    results.push(...Array(lost).fill(JSON.stringify({ end })));
    if (end === "cpu") overruns += 1;
  }
  fs.writeFileSync(REPORT, `\n${JSON.stringify(results)}`);
}

main();
