import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { CatalogOptions } from '../catalog/types';
import { type Problem, SpecError } from '../plan/validation/problems';
import type { CniFeatures, WarmTargets } from '../plan/spec/cluster-spec';
import { InputError } from '../files/errors';
import { readCatalog } from '../files/read-catalog';
import { IP_MODES } from '../plan/spec/choices';
import { checkOutput } from '../files/disk';

export interface CommonFlags {
  readonly json?: boolean;
  readonly catalog?: string;
}

/** The flags that `node` and `simulate` share. */
export interface NodeFlags extends CommonFlags, Omit<CniFeatures, 'version'>, WarmTargets {
  readonly cniVersion?: string;
  readonly maxPods?: number;
}

/** The planner checks the range. `Number` alone would also take an empty value and hexadecimal. */
export function parseNumber(text: string): number {
  if (!/^\d+(\.\d{1,2})?$/.test(text.trim())) throw new InvalidArgumentError('Give a plain number, such as 12.');
  return Number(text);
}

export function addCommonFlags(command: Command): Command {
  return command
    .option('--catalog <file>', 'a catalog from "catalog refresh"')
    .option('--json', 'print JSON in place of tables');
}

export function addNodeFlags(command: Command): Command {
  return addCommonFlags(command.option('--max-pods <n>', "kubelet's limit (default: as planned)", parseNumber))
    .optionsGroup('CNI settings:')
    .addOption(new Option('--ip-mode <mode>', 'how pods get IPs').choices(IP_MODES).default('secondary-ip'))
    .option('--custom-networking', 'the primary ENI serves no pods')
    .option('--pod-security-groups', 'one ENI is the trunk')
    .option('--max-eni <n>', 'MAX_ENI', parseNumber)
    .option('--cni-version <version>', 'such as v1.23.1 (default: the newest)')
    .option('--warm-ip-target <n>', 'WARM_IP_TARGET', parseNumber)
    .option('--minimum-ip-target <n>', 'MINIMUM_IP_TARGET', parseNumber)
    .option('--warm-eni-target <n>', 'WARM_ENI_TARGET', parseNumber)
    .option('--warm-prefix-target <n>', 'WARM_PREFIX_TARGET', parseNumber);
}

export const catalogOf = ({ catalog }: CommonFlags): CatalogOptions =>
  catalog === undefined ? {} : { catalog: readCatalog(catalog) };

export function modeOf({ ipMode, customNetworking, podSecurityGroups, maxEni, cniVersion }: NodeFlags): CniFeatures {
  return { ipMode, customNetworking, podSecurityGroups, maxEni, version: cniVersion };
}

const FLAGS: Readonly<Record<string, string>> = { version: 'cni-version', maxNodes: 'nodes' };

function describeProblem({ path, message, remedy }: Problem): string {
  const field = String(path.at(-1));
  const isType = field === 'type' || path.includes('instanceTypes');
  const flag = FLAGS[field] ?? field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return `${isType ? '' : `--${flag}: `}${message} ${remedy}`;
}

/** Maps the items, and reports the planner's problems with all of them at once, by the flags that set the fields. */
export function mapWithFlags<T, R>(items: readonly T[], calculate: (item: T) => R): R[] {
  const problems = new Set<string>();
  const results = items.flatMap((item) => {
    try {
      return [calculate(item)];
    } catch (error) {
      if (!(error instanceof SpecError)) throw error;
      for (const problem of error.problems) problems.add(describeProblem(problem));
      return [];
    }
  });
  if (problems.size > 0) throw new InputError([...problems].join('\nerror: '));
  return results;
}

/** Checks the files to write, by their flags. A flag takes the next word, so a forgotten name could cost a file. */
export function checkOutputs(outputs: Record<string, string | undefined>, inputs: (string | undefined)[]): void {
  const taken = new Set<string>();
  for (const [flag, path] of Object.entries(outputs)) {
    if (path === undefined) continue;
    if (/^-|^$/.test(path) || (flag === '--html' && /\.(ya?ml|json|tfstate)$/i.test(path))) {
      throw new InputError(`${flag} ${path} does not name a file for it. Give one after ${flag}.`);
    }
    checkOutput(path, inputs);
    if (taken.has(resolve(path))) throw new InputError(`${path} is named for two outputs. Give each its own file.`);
    taken.add(resolve(path));
  }
}
