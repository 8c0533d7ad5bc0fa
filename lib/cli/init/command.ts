import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { execSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import type { Command } from 'commander';
import type { Context } from '../context';
import { codeOf, InputError, messageOf } from '../../files/errors';
import { fileError } from '../../files/disk';
import { type Manifest, PACKAGE_ROOT, readManifest } from '../manifest';
import { safe } from '../../report/text';
import { starterFiles } from './starter';

export function registerInit(program: Command, context: Context): void {
  program
    .command('init')
    .description('write a starter project')
    .argument('[dir]', 'the folder, made if need be', '.')
    .option('--package <source>', 'a tarball, folder or git URL of this package (default: a copy, packed into vendor/)')
    .action((folder: string, options: { package?: string }) => init(folder, options.package, context));
}

/** Writes every file or none, and replaces nothing. */
function init(folder: string, source: string | undefined, context: Context): void {
  const manifest = readManifest();
  const tarball = `vendor/${manifest.name}-${manifest.version}.tgz`;
  const dependency = source === undefined ? `file:${tarball}` : dependencyOn(source, folder);
  const files = new Map<string, string | Buffer>(Object.entries(starterFiles(manifest, dependency)));
  const taken = (name: string): boolean => existsSync(join(folder, name));

  // A new repository often has one already, and the project works without ours.
  const ownIgnore = taken('.gitignore') && files.delete('.gitignore');
  const clashes = [...files.keys(), ...(source === undefined ? [tarball] : [])].filter(taken);
  if (clashes.length > 0) {
    throw new InputError(`${resolve(folder)} already has ${clashes.join(', ')}. Name a new folder.`);
  }
  if (source === undefined) files.set(tarball, pack(PACKAGE_ROOT, manifest));
  writeAll(folder, files);

  const lines = [
    ...[...files.keys()].map((name) => `Wrote ${join(folder, name)}`),
    ...(ownIgnore ? ['Kept your .gitignore. It should list node_modules, cdktf.out and *.tfstate*.'] : []),
    '',
    `Next, in ${resolve(folder)}:`,
    '  npm install',
    '  npm run plan    # after each edit of cluster.yaml',
    '  npm run deploy  # needs Terraform and AWS credentials; writes cluster.lock.json, to commit',
    '  npm test        # writes __snapshots__, to commit too',
    '  npm run diff    # from then on: what an edit will do to the cluster',
  ];
  context.print(lines.map(safe).join('\n'));
}

/** npm resolves a path from the project's folder, but the user typed it from here. */
function dependencyOn(source: string, folder: string): string {
  const path = source.replace(/^file:(?!\/\/)/, '');
  if (path && existsSync(path)) return `file:${relative(folder, path).split(sep).join('/')}`;
  if (path === source && /^([a-z][a-z+]+:|git@)/.test(source)) return source;
  throw new InputError(`--package ${source} is neither a file, a folder nor a URL. Check the path.`);
}

function writeAll(folder: string, files: ReadonlyMap<string, string | Buffer>): void {
  const written: string[] = [];
  for (const [name, content] of files) {
    const path = join(folder, name);
    try {
      mkdirSync(dirname(path), { recursive: true });
      // The flag refuses a link that points nowhere, too.
      writeFileSync(path, content, { flag: 'wx' });
      written.push(path);
    } catch (error) {
      if (codeOf(error) !== 'EEXIST' && existsSync(path)) written.push(path);
      for (const each of written) rmSync(each);
      throw fileError('write', path, error);
    }
  }
}

const REMEDY = 'Or name a tarball or git URL with --package.';

/** A tarball of the package at `root`. It is packed from a copy without scripts, since npm would run `prepare`. */
export function pack(root: string, manifest: Manifest): Buffer {
  if (!existsSync(join(root, manifest.main))) {
    throw new InputError(`This copy of ${manifest.name} is not built. Run "npm run build" in ${root}. ${REMEDY}`);
  }
  const stage = mkdtempSync(join(tmpdir(), 'eks-headroom-'));
  try {
    for (const name of [...manifest.files, 'README.md', 'LICENSE']) {
      if (existsSync(join(root, name))) cpSync(join(root, name), join(stage, name), { recursive: true });
    }
    writeFileSync(join(stage, 'package.json'), JSON.stringify({ ...manifest, scripts: undefined }, undefined, 2));
    // Through a shell, since npm is a script on Windows.
    const command = 'npm pack --offline --no-update-notifier --pack-destination . --loglevel error';
    execSync(command, { cwd: stage, stdio: 'pipe' });
    return readFileSync(join(stage, `${manifest.name}-${manifest.version}.tgz`));
  } catch (error) {
    throw new InputError(`Cannot pack ${manifest.name}: ${messageOf(error).trim()}\nCheck that npm runs. ${REMEDY}`);
  } finally {
    rmSync(stage, { recursive: true });
  }
}
