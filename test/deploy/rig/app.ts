import { copyFileSync, mkdtempSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { run, type RunOptions } from './process';
import { ROOT } from './tools';

export interface AppOptions {
  /** A TypeScript app, absolute or from the checkout's root. @default - the app that cdktf.json names */
  readonly main?: string;
  /** A project with its own cdktf.json, which then receives the output and the state. @default - the checkout's */
  readonly project?: string;
  /** Added to the environment of the app and of Terraform. */
  readonly env?: Record<string, string>;
}

export interface Change {
  readonly address: string;
  readonly type: string;
  readonly actions: string[];
  /** The top-level attributes that differ, with their values before and after. */
  readonly differences: Record<string, [unknown, unknown]>;
}

/**
 * A cdktf app, driven by the real `terraform`. `stack` may be left out where there is one only. The `cdktf` command takes
 * 4 s to start, so `synth`, `deploy` and `destroy` run the app and Terraform as it would.
 */
export class RigApp {
  readonly directory: string;
  /** Change it between two deployments to give the app other input. */
  readonly env: Record<string, string>;
  private readonly command?: string;

  constructor(
    options: AppOptions,
    scratch: string,
    private readonly base: RunOptions,
  ) {
    this.directory = options.project ?? mirrorCheckout(scratch);
    this.command = options.main && `tsx ${JSON.stringify(resolve(ROOT, options.main))}`;
    this.env = {
      CDKTF_HOME: join(scratch, 'cdktf-home'),
      ...(!options.project && { TSX_TSCONFIG_PATH: join(ROOT, 'tsconfig.json') }),
      ...options.env,
    };
  }

  cdktf(args: string[], options: RunOptions = {}) {
    // cdktf draws each line of output with React, which is slow under jest's NODE_ENV.
    const env = { NODE_ENV: 'production', ...options.env };
    const app = this.command ? ['--app', this.command] : [];
    return this.run('cdktf', [...args, ...app], { cwd: this.directory, ...options, env });
  }

  terraform(args: string[], stack?: string, options: RunOptions = {}) {
    return this.run('terraform', args, { cwd: this.stackDirectory(stack), ...options });
  }

  async synth() {
    const { app, context = {} } = JSON.parse(readFileSync(join(this.directory, 'cdktf.json'), 'utf8'));
    const env = { CDKTF_OUTDIR: 'cdktf.out', CDKTF_CONTEXT_JSON: JSON.stringify(context) };
    await this.run('sh', ['-c', this.command ?? app], { cwd: this.directory, env });
  }

  /** Synthesises, then applies the named stacks, or all. */
  async deploy(...stacks: string[]) {
    await this.synth();
    return this.apply('deploy', stacks);
  }

  /** Destroys the named stacks, or all, as last synthesised. */
  destroy(...stacks: string[]) {
    return this.apply('destroy', stacks);
  }

  /** Needed only before `terraform` on a stack that was never planned or deployed. */
  async init(stack?: string) {
    await this.terraform(['init', '-input=false', '-no-color'], stack);
  }

  /** `terraform show -json` of a new plan of the stack as last synthesised. */
  async plan(stack?: string): Promise<any> {
    await this.savePlan(stack);
    return this.showPlan(stack);
  }

  /** What a new plan would do to resources: `[]` when it is empty. */
  async changes(stack?: string): Promise<Change[]> {
    const { stdout } = await this.savePlan(stack);
    // Showing a plan starts every provider again, which an empty one does not need.
    return /^No changes\./m.test(stdout) ? [] : changesOf(await this.showPlan(stack));
  }

  /** `terraform show -json` of the state. */
  async state(stack?: string): Promise<any> {
    return JSON.parse((await this.terraform(['show', '-json'], stack)).stdout);
  }

  async outputs(stack?: string): Promise<Record<string, any>> {
    const outputs = JSON.parse((await this.terraform(['output', '-json'], stack)).stdout);
    return Object.fromEntries(Object.entries<any>(outputs).map(([name, output]) => [name, output.value]));
  }

  /** The stacks as last synthesised. */
  stacks(): string[] {
    return Object.keys(JSON.parse(readFileSync(join(this.directory, 'cdktf.out/manifest.json'), 'utf8')).stacks);
  }

  stackDirectory(stack?: string) {
    const stacks = stack ? [stack] : this.stacks();
    if (stacks.length !== 1) throw new Error(`Name one of the app's stacks: ${stacks.join(', ')}.`);
    return join(this.directory, 'cdktf.out/stacks', stacks[0]!);
  }

  private async apply(verb: 'deploy' | 'destroy', named: string[]) {
    // Several stacks need cdktf to put them in order.
    if (this.stacks().length > 1) {
      return this.cdktf([verb, ...(named.length > 0 ? named : ['*']), '--skip-synth', ...UNATTENDED]);
    }
    await this.init();
    const args = ['-auto-approve', '-input=false', '-no-color', '-parallelism=30'];
    return this.terraform([verb === 'deploy' ? 'apply' : 'destroy', ...args]);
  }

  private async savePlan(stack?: string) {
    await this.init(stack);
    return this.terraform(['plan', '-input=false', '-no-color', '-parallelism=30', '-out=rig.tfplan'], stack);
  }

  private async showPlan(stack?: string) {
    return JSON.parse((await this.terraform(['show', '-json', 'rig.tfplan'], stack)).stdout);
  }

  private run(command: string, args: string[], options: RunOptions) {
    return run(command, args, { ...this.base, ...options, env: { ...this.base.env, ...this.env, ...options.env } });
  }
}

// Most of an apply is the provider's waiters asleep, so more of them at once costs nothing.
export const UNATTENDED = ['--auto-approve', '--skip-provider-lock', '--no-color', '--terraform-parallelism=30'];

/** The resource changes in `terraform show -json` of a plan. */
export function changesOf(plan: any): Change[] {
  return (plan.resource_changes ?? [])
    .filter(({ change }: any) => change.actions[0] !== 'no-op')
    .map(({ address, type, change: { actions, before, after } }: any) => {
      const keys = before && after ? Object.keys({ ...before, ...after }) : [];
      const differing = keys.filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]));
      const differences = Object.fromEntries(differing.map((key) => [key, [before[key], after[key]]]));
      return { address, type, actions, differences };
    });
}

/** cdktf keeps state where it runs, and the checkout may hold the state of a real cluster. */
function mirrorCheckout(scratch: string) {
  const directory = mkdtempSync(join(scratch, 'app-'));
  for (const file of ['cdktf.json', 'package.json']) copyFileSync(join(ROOT, file), join(directory, file));
  for (const folder of ['examples', 'node_modules']) symlinkSync(join(ROOT, folder), join(directory, folder));
  return directory;
}
