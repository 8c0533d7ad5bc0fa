import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { readManifest } from '../../lib/cli/manifest';
import { terrainManifest } from '../../scripts/terrain';
import setUpRig from '../deploy/rig/global-setup';
import { installEnvironment, mirrorProviders, TOOLS } from '../deploy/rig/tools';

export const TOOLCHAINS = join(TOOLS, 'toolchains');

/** The providers whose CDK Terrain bindings the tests generate, at the versions in environment.yml. */
export const GENERATED = { kubernetes: '3.1.0', helm: '3.1.2' };

export const TERRAIN = terrainManifest(readManifest());

export const versionsOf = (names: string[]) =>
  Object.fromEntries(names.map((name) => [name, TERRAIN.devDependencies[name]]));

// What the starter installs, but for the generated bindings.
const CACHED = [
  ...['cdktn', 'cdktn-cli', '@cdktn/provider-aws', 'constructs'],
  ...['@types/jest', '@types/node', 'jest', 'ts-jest', 'tsx', 'typescript'],
];

export default function setUp() {
  setUpRig();
  installEnvironment('test/toolchains/environment.yml', TOOLCHAINS);
  mirrorProviders(TOOLCHAINS);
  cacheTerrainPackages();
}

/** Fills npm's cache, lists of versions included, so that the tests can resolve peers without the registry. */
function cacheTerrainPackages() {
  const cwd = mkdtempSync(join(tmpdir(), 'eks-headroom-cache-'));
  try {
    writeFileSync(
      join(cwd, 'package.json'),
      JSON.stringify({ dependencies: TERRAIN.dependencies, devDependencies: versionsOf(CACHED) }),
    );
    const flags = ['--prefer-offline', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
    // On the Node that the tests use, since npm prefers releases whose `engines` fit.
    const env = { ...process.env, PATH: join(TOOLCHAINS, 'bin') + delimiter + process.env.PATH };
    execFileSync('npm', ['install', ...flags], { cwd, env, stdio: ['ignore', 'ignore', 2] });
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
