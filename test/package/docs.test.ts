import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readManifest } from '../../lib/cli/manifest';
import { cli } from '../cli/support';
import { blocksOf, brokenLinks, linksOf, PAGES, ROOT } from '../support/markdown';

// The ts blocks are type-checked in test/release/docs.test.ts, which takes longer.
const specs = PAGES.flatMap((page) => blocksOf(page, 'yaml')).filter(({ code }) => !/^apiVersion:/m.test(code));

test.each(specs)('the spec at $page:$line fits', async ({ code }) => {
  expect(await cli(['plan', '-'], { stdin: code })).toMatchObject({ code: 0, stderr: '' });
});

test.each(PAGES)('the relative links of %s lead somewhere', (page) => {
  expect(brokenLinks(page, ROOT)).toEqual([]);
});

// test/release/install.test.ts follows the links in a real install, which takes longer.
test.each(PAGES)('%s links only to files that are packed', (page) => {
  const packed = [...readManifest().files, 'README.md', 'LICENSE', 'package.json'];
  expect(linksOf(page).filter(({ path }) => !packed.includes(path.split('/')[0]!))).toEqual([]);
});

// The command's name on npm is not ours, and outside a project a bare npx would fetch and run whatever has it.
test.each(PAGES)('no command in %s lets npx fetch a package', (page) => {
  expect(readFileSync(join(ROOT, page), 'utf8').match(/\bnpx (?!--no-install).*/g) ?? []).toEqual([]);
});
