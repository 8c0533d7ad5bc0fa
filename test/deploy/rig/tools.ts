import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { parse } from 'yaml';
import { run, type RunOptions } from './process';

export const ROOT = resolve(__dirname, '../../..');
export const TOOLS = resolve(ROOT, process.env.RIG_TOOLS ?? '.tools');

const CLIENTS = ['micromamba', 'mamba', 'conda'];

/** Anything that could lead a tool to a real account, cluster or proxy. */
const DROPPED = /^(AWS_|TF_|KUBE|HELM_|CDKTF_|MOTO_|ETCD_|BOTO_|(https?|all)_proxy$)/i;

/** The specs, `name` or `name=version`, that the prefix does not meet. */
export function missingPackages(prefix: string, specs: string[]) {
  const meta = join(prefix, 'conda-meta');
  const installed = (existsSync(meta) ? readdirSync(meta) : []).flatMap((file) => {
    const [, name, version] = /^(.+)-([^-]+)-[^-]+\.json$/.exec(file) ?? [];
    return name ? [name, `${name}=${version}`] : [];
  });
  return specs.filter((spec) => !installed.includes(spec));
}

/** Brings a prefix up to an environment file. Does nothing when it is. */
export function installEnvironment(file: string, prefix: string) {
  const { channels, dependencies } = parse(readFileSync(join(ROOT, file), 'utf8'));
  const missing = missingPackages(prefix, dependencies);
  if (missing.length === 0) return;
  const client = CLIENTS.find((name) => spawnSync(name, ['--version']).status === 0);
  if (!client) {
    throw new Error(
      `The deploy tests need these conda-forge packages in ${prefix}: ${missing.join(', ')}.\n` +
        'Put micromamba, mamba or conda on PATH and run them again, or set RIG_TOOLS to an environment ' +
        `that was made from ${file}.`,
    );
  }
  process.stderr.write(`\nInstalling ${missing.join(', ')} into ${prefix} with ${client}\n`);
  const verb = existsSync(join(prefix, 'conda-meta')) ? 'install' : 'create';
  const from = channels.flatMap((channel: string) => ['--channel', channel]);
  const args = [verb, '--yes', '--quiet', '--prefix', prefix, '--override-channels', ...from, ...dependencies];
  if (spawnSync(client, args, { stdio: ['ignore', 2, 2] }).status !== 0) {
    throw new Error(`${client} could not install ${file} into ${prefix}. Its own message is above.`);
  }
}

export function installTools() {
  installEnvironment('environment.yml', TOOLS);
  mirrorProviders(TOOLS);
}

/** The `TF_CLI_CONFIG_FILE` that offers a prefix's providers, and no others. */
export const cliConfigOf = (prefix: string) => join(prefix, 'provider-launchers/rig.tfrc');

export function mirrorProviders(prefix: string) {
  // Every Terraform command hashes its providers, which for AWS's 1.2 GB takes a second. So the mirror holds scripts
  // that start them.
  const plugins = join(prefix, 'plugins');
  const launchers = dirname(cliConfigOf(prefix));
  for (const path of readdirSync(plugins, { recursive: true, encoding: 'utf8' })) {
    if (!basename(path).startsWith('terraform-provider-')) continue;
    ensureFile(join(launchers, path), `#!/bin/sh\nexec ${JSON.stringify(join(plugins, path))} "$@"\n`);
  }
  // With no `direct` block, Terraform never asks a registry.
  ensureFile(
    cliConfigOf(prefix),
    `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(launchers)}\n  }\n}\n`,
  );
}

/** Leaves a file that is right already, since another test may be running it. */
function ensureFile(path: string, text: string) {
  if (existsSync(path) && readFileSync(path, 'utf8') === text) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
}

/** The caller's environment with the tools first on PATH, and no way to an AWS account or a cluster. */
export function toolEnv(): Record<string, string> {
  const kept = Object.entries(process.env).filter(([name]) => !DROPPED.test(name));
  const path = [join(__dirname, 'bin'), join(TOOLS, 'bin'), join(ROOT, 'node_modules/.bin'), process.env.PATH];
  return {
    ...(Object.fromEntries(kept) as Record<string, string>),
    PATH: path.join(delimiter),
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: 'true',
    KUBECONFIG: devNull,
    // A test that plans an example with charts but without a chart server fails here, and asks no registry.
    KARPENTER_CHARTS: 'http://127.0.0.1:1/no-chart-server',
    DEVICE_PLUGIN_CHARTS: 'http://127.0.0.1:1/no-chart-server',
    TF_CLI_CONFIG_FILE: cliConfigOf(TOOLS),
    TF_IN_AUTOMATION: '1',
    CHECKPOINT_DISABLE: '1',
    DISABLE_VERSION_CHECK: 'true',
    // Terraform links to the mirror's providers, where a cache would copy more than a gigabyte.
    CDKTF_DISABLE_PLUGIN_CACHE_ENV: '1',
    // The AWS provider builds its huge schema at each start, and collecting less often saves a quarter of the time.
    GOGC: '300',
    POWERSHELL_TELEMETRY_OPTOUT: '1',
    POWERSHELL_UPDATECHECK: 'Off',
    npm_config_update_notifier: 'false',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    // Keeps cdktf from redrawing its status line.
    CI: '1',
    NO_COLOR: '1',
    FORCE_COLOR: '0',
  };
}

/** Runs a program of environment.yml, or any other, with no server. `options.env` adds to `toolEnv()`. */
export function runTool(command: string, args: string[], options: RunOptions = {}) {
  return run(command, args, { ...options, env: { ...toolEnv(), ...options.env } });
}
