// The opening of a probe that calls asynchronous code twice, in turn or at once.
function _Overlap(undefinedNames, records) {
  const calls = [];
  const stored = new Map();
  const ask = (target, key, otherwise) =>
    typeof key === "symbol" || key in target || ["then", "toJSON"].includes(key)
      ? target[key]
      : otherwise();

  // A result that has whatever field or method is asked of it.
  const record = (fields) =>
    new Proxy(fields, {
      get: (target, key, self) =>
        ask(target, key, () => (["json", "text"].includes(key) ? async () => self : 100)),
    });

  // A collaborator that takes a moment, notes each call, and remembers what is written.
  function standIn(name) {
    async function call(...args) {
      calls.push(`${name}(${JSON.stringify(args).slice(1, -1)})`);
      await new Promise((wake) => globalThis.setTimeout(wake, 1));
      if (args.length && /(^|\.)(set|put|save|write|update|store)[^.]*$/i.test(name)) {
        return void stored.set(JSON.stringify(args.slice(0, -1)), args.at(-1));
      }
      const found = stored.get(JSON.stringify(args)) ?? (records ? { id: 1 } : 100);
      return typeof found === "object" ? record({ ...found }) : found;
    }
    return new Proxy(call, { get: (self, key) => ask(self, key, () => standIn(`${name}.${key}`)) });
  }

  for (const name of undefinedNames) {
    if (name === "fetch" || !(name in globalThis)) globalThis[name] = standIn(name);
  }
  return {
    stand_in: standIn,
    // The two results, that of a later call, and the calls that collaborators received.
    async twice(call, atOnce) {
      const both = atOnce ? await Promise.all([call(), call()]) : [await call(), await call()];
      return [both, await call(), calls];
    },
  };
}
