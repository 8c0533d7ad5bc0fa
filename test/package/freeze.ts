import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/**
 * Fails if `current` lacks a line of a list in frozen/. New lines pass, and `npm run record` adds them. It never drops
 * one, so a removal is an edit by hand that shows in review.
 */
export function expectFrozen(list: string, current: string[], rule: string) {
  const path = join(__dirname, 'frozen', `${list}.txt`);
  const read = () => readFileSync(path, 'utf8').split(/\r?\n/).filter(Boolean);
  if (process.env.RECORD_SURFACE) {
    const lines = new Set([...(existsSync(path) ? read() : []), ...current]);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `${[...lines].sort().join('\n')}\n`);
  }
  const lost = read().filter((line) => !current.includes(line));
  if (lost.length > 0) {
    const remedy = `If that is meant, delete them from test/package/frozen/${list}.txt and say so in CHANGELOG.md`;
    throw new Error(`${rule}\nThese are gone or changed. ${remedy}:\n  ${lost.join('\n  ')}`);
  }
}
