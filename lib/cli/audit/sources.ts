/* eslint-disable @typescript-eslint/no-require-imports -- The AWS SDK loads only for a live cluster. */
import { auditEksctl, auditManifests, type AuditOptions, auditSnapshot, auditTerraform } from '../../audit';
import type { ExpectedCluster } from '../../audit/expect';
import { AuditInputError, type FoundManifest } from '../../audit/inventory/inventory';
import { readDescribedSubnets } from '../../audit/inventory/subnets';
import { checkSnapshot, type Snapshot } from '../../audit/live/snapshot';
import type { AuditResult } from '../../audit/result';
import { inputName, readInput, writeFileAtomic } from '../../files/disk';
import { InputError } from '../../files/errors';
import { kindOf } from '../../files/input-kind';
import { parseSpec } from '../../files/read-spec';
import { LIMITS } from '../../files/syntax';
import { planCluster } from '../../plan';
import { safe } from '../../report/text';
import { Context } from '../context';
import type { LiveOptions } from './live/collect';
import { readDocuments } from './read-documents';

export interface SourceFlags extends LiveOptions {
  readonly terraformPlan?: string;
  readonly eksctl?: string;
  readonly snapshot?: string;
  readonly cluster?: string;
  readonly manifests?: readonly string[];
  readonly subnets?: string;
  readonly expect?: string;
  readonly select?: string;
  readonly save?: string;
}

export function inputFiles({
  terraformPlan,
  eksctl,
  snapshot,
  manifests = [],
  subnets,
  expect,
}: SourceFlags): string[] {
  return [terraformPlan, eksctl, snapshot, ...manifests, subnets, expect].flatMap((path) => path ?? []);
}

/** Reads the source that the flags name and the files beside it, and audits them together. */
export async function auditSource(flags: SourceFlags, common: AuditOptions, context: Context): Promise<AuditResult> {
  const { cluster, terraformPlan, eksctl, snapshot, select } = flags;
  if (inputFiles(flags).filter((path) => path === '-').length > 1) {
    throw new InputError('Only one input can come from standard input. Give the others as files.');
  }
  // The files come first, so that a mistake in one costs no minutes of reading a cluster.
  const manifests = await readManifests(flags.manifests ?? [], context);
  const subnets = await readSubnets(flags.subnets, context);
  const expect = await readExpected(flags.expect, common, context);
  const options = { ...common, manifests, subnets, select, expect };

  if (cluster !== undefined) {
    checkClusterName(cluster, expect);
    const region = flags.region ?? expect?.plan.region;
    return auditSnapshot(await takeSnapshot(cluster, { ...flags, region }, context), options);
  }
  if (terraformPlan !== undefined) {
    const [json] = await readDocuments(terraformPlan, 'terraform', context);
    return inFile(terraformPlan, () => auditTerraform(json, options));
  }
  if (eksctl !== undefined) {
    const configs = (await readDocuments(eksctl, 'eksctl', context)).filter((each) => kindOf(each) === 'eksctl');
    return inFile(eksctl, () => auditEksctl(configs, options));
  }
  if (snapshot !== undefined) {
    const [json] = await readDocuments(snapshot, 'snapshot', context);
    const taken = inFile(snapshot, () => checkSnapshot(json));
    checkSameCluster(taken.name, expect);
    return auditSnapshot(taken, options);
  }
  if (manifests.length > 0 && !expect) return auditManifests(options);
  throw new InputError(
    'Name what to audit: --terraform-plan FILE, --eksctl FILE, --cluster NAME, --snapshot FILE, or --manifests FILE with NodePools.',
  );
}

/** Gives the file's name to what the audit finds wrong with it. */
function inFile<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof AuditInputError ? new InputError(`${inputName(path)}: ${safe(error.message)}`) : error;
  }
}

async function readManifests(paths: readonly string[], context: Context): Promise<FoundManifest[]> {
  const files: FoundManifest[][] = [];
  for (const path of paths) {
    const objects = (await readDocuments(path, 'manifests', context)).filter((each) => kindOf(each) === 'manifests');
    if (objects.length === 0) {
      const remedy = "For a chart's values, give the output of `helm template`.";
      throw new InputError(`${inputName(path)} holds no Kubernetes object with an apiVersion and a kind. ${remedy}`);
    }
    files.push(objects.map((object) => ({ object, source: inputName(path) })));
  }
  return files.flat();
}

async function readSubnets(path: string | undefined, context: Context): Promise<AuditOptions['subnets']> {
  if (path === undefined) return undefined;
  const documents = await readDocuments(path, 'subnets', context);
  return inFile(path, () => readDescribedSubnets(documents));
}

async function readExpected(
  path: string | undefined,
  options: AuditOptions,
  context: Context,
): Promise<ExpectedCluster | undefined> {
  if (path === undefined) return undefined;
  const { spec, check } = parseSpec(await readInput(path, context.streams.stdin, LIMITS.bytes), path, options.catalog);
  return { plan: check(() => planCluster(spec)), catalog: spec.catalog, instanceTypeFacts: spec.instanceTypeFacts };
}

function checkClusterName(name: string, expect: ExpectedCluster | undefined): void {
  if (!/^[0-9A-Za-z][\w-]{0,99}$/.test(name)) {
    throw new InputError(`${JSON.stringify(name)} is not a cluster's name. \`aws eks list-clusters\` prints them.`);
  }
  checkSameCluster(name, expect);
}

function checkSameCluster(name: string, expect: ExpectedCluster | undefined): void {
  if (!expect || expect.plan.name === name) return;
  throw new InputError(
    `The spec of --expect is for cluster ${expect.plan.name}, not ${safe(name)}. Give its own spec.`,
  );
}

async function takeSnapshot(name: string, flags: SourceFlags, context: Context): Promise<Snapshot> {
  const { collectSnapshot } = require('./live/collect') as typeof import('./live/collect');
  const snapshot = await collectSnapshot(name, flags, context);
  if (flags.save !== undefined) {
    writeFileAtomic(flags.save, `${JSON.stringify(snapshot)}\n`);
    context.note(`Wrote ${flags.save}`);
  }
  return snapshot;
}
