// ESLint rules on the imports between this project's own files. Type-only imports count like any other.
const { existsSync, readFileSync, statSync } = require('node:fs');
const { dirname, join, relative, sep } = require('node:path');
const ts = require('typescript');

/** The relative imports of a text, each with the TypeScript file that it names. */
function importsIn(text, file) {
  return ts.preProcessFile(text, true, true).importedFiles.flatMap(({ fileName, pos }) => {
    if (!fileName.startsWith('.')) return [];
    const base = join(dirname(file), fileName);
    const target = [`${base}.ts`, join(base, 'index.ts')].find((path) => existsSync(path));
    return target ? [{ target, pos }] : [];
  });
}

const cache = new Map();

/** Each file is scanned once, and again if it is saved while an editor keeps ESLint running. */
function importsOf(file) {
  const { mtimeMs } = statSync(file, { throwIfNoEntry: false }) ?? {};
  if (mtimeMs === undefined) return [];
  if (cache.get(file)?.mtimeMs !== mtimeMs) {
    cache.set(file, { mtimeMs, targets: importsIn(readFileSync(file, 'utf8'), file).map(({ target }) => target) });
  }
  return cache.get(file).targets;
}

/** The shortest chain of imports from one file to another. `deadEnds` holds the files known not to lead there. */
function chainBetween(from, to, deadEnds) {
  const chains = new Map([[from, [from]]]);
  for (const [file, chain] of chains) {
    if (file === to) return chain;
    if (deadEnds.has(file)) continue;
    for (const next of importsOf(file)) if (!chains.has(next)) chains.set(next, [...chain, next]);
  }
  for (const file of chains.keys()) deadEnds.add(file);
  return undefined;
}

/** A rule that reports whatever `problemWith` says of an imported file. */
function importRule(schema, problemWith) {
  return {
    meta: { type: 'problem', schema },
    create: (context) => ({
      Program() {
        const check = problemWith(context, (file) => relative(context.cwd, file).split(sep).join('/'));
        for (const { target, pos } of importsIn(context.sourceCode.text, context.filename)) {
          const message = check(target);
          if (message) context.report({ loc: context.sourceCode.getLocFromIndex(pos), message });
        }
      },
    }),
  };
}

const noCycles = importRule([], ({ filename }, nameOf) => {
  const deadEnds = new Set();
  return (target) => {
    const chain = chainBetween(target, filename, deadEnds);
    return chain && `Import cycle: ${[filename, ...chain].map(nameOf).join(' -> ')}. Move what they share out.`;
  };
});

/** Its option lists the folders and files that a file may import from. */
const onlyFrom = importRule([{ type: 'array', items: { type: 'string' } }], ({ options: [folders] }, nameOf) => {
  return (target) =>
    !folders.some((folder) => `${nameOf(target)}/`.startsWith(`${folder}/`)) &&
    `${nameOf(target)} is in another layer. This file may import only from ${folders.join(', ')}.`;
});

module.exports = { rules: { 'no-cycles': noCycles, 'only-from': onlyFrom } };
