import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ROOT, runTool, toolEnv, TOOLS } from '../deploy/rig';
import { cliConfigOf } from '../deploy/rig/tools';
import { writeFiles } from '../release/install/project';
import { GENERATED, TERRAIN, TOOLCHAINS, versionsOf } from './global-setup';

/** The rig's Terraform, with the Node that cdktn-cli needs and the newer providers. */
export const TERRAIN_ENV = {
  PATH: [join(TOOLS, 'bin'), join(TOOLCHAINS, 'bin'), toolEnv().PATH].join(delimiter),
  TF_CLI_CONFIG_FILE: cliConfigOf(TOOLCHAINS),
  npm_config_offline: 'true',
  npm_config_audit: 'false',
};

export const runIn = (cwd: string, command: string, ...args: string[]) =>
  runTool(command, args, { cwd, env: { ...TERRAIN_ENV, CDKTF_HOME: join(cwd, '.cdktf') } });

/** Installs cdktn-eks-headroom, and leaves it to npm to add and check its peers. */
export async function installTerrain(project: string) {
  const tools = ['cdktn-cli', 'constructs', 'tsx', 'typescript', '@types/node'];
  writeFiles(project, {
    'package.json': { devDependencies: versionsOf(tools) },
    'cdktf.json': {
      language: 'typescript',
      app: 'npx --no-install tsx main.ts',
      projectId: 'terrain',
      sendCrashReports: 'false',
      terraformProviders: Object.entries(GENERATED).map(([provider, release]) => `hashicorp/${provider}@${release}`),
    },
  });
  await runIn(project, 'npm', 'install');
  await runIn(project, 'npx', '--no-install', 'cdktn', 'get');
  for (const provider of Object.keys(GENERATED)) await packBindings(project, provider);
  await runTool('npm', ['run', 'pack:cdktn', '--', project], { cwd: ROOT });
  const bindings = Object.keys(GENERATED).map((provider) => bindingsIn(project, provider));
  await runIn(project, 'npm', 'install', `./${TERRAIN.name}-${TERRAIN.version}.tgz`, ...bindings);
}

const lowestRelease = (provider: string) => TERRAIN.peerDependencies[`@cdktn/provider-${provider}`]!.slice(1);

export const bindingsIn = (project: string, provider: string) =>
  join(project, `cdktn-provider-${provider}-${lowestRelease(provider)}.tgz`);

/**
 * A stand-in for a prebuilt package that not every npm mirror serves: what `cdktn get` wrote, under that package's name
 * and the version that we ask for. Only the modules that the library imports are compiled, since all take minutes.
 */
async function packBindings(project: string, provider: string) {
  const imports = new RegExp(`(?<=provider-${provider}/lib/)[\\w-]+`, 'g');
  const modules = readdirSync(join(ROOT, 'lib'), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.ts'))
    .flatMap((path) => readFileSync(join(ROOT, 'lib', path), 'utf8').match(imports) ?? []);
  const folder = join(project, '.gen/providers', provider);
  writeFiles(folder, {
    'package.json': { name: `@cdktn/provider-${provider}`, version: lowestRelease(provider), files: ['lib'] },
    'tsconfig.json': {
      compilerOptions: { module: 'node16', target: 'es2020', declaration: true, noCheck: true, outDir: 'lib' },
      files: [...new Set(modules)].map((module) => `${module}/index.ts`),
    },
  });
  await runIn(folder, 'tsc');
  await runIn(folder, 'npm', 'pack', '--pack-destination', project);
}

/** The AWS bindings pin a provider that conda-forge lacks. Terraform reads this file beside the one that synth writes. */
export function useAvailableAwsProvider(project: string, stack: string) {
  writeFiles(join(project, 'cdktf.out/stacks', stack), {
    'override.tf.json': { terraform: { required_providers: { aws: { source: 'aws', version: '6.46.0' } } } },
  });
}
