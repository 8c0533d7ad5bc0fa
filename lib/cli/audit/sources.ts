/* eslint-disable @typescript-eslint/no-require-imports -- The AWS SDK loads only for a live cluster. */
import { auditEksctl, auditManifests, type AuditOptions, auditSnapshot, auditTerraform } from '../../audit';
import { AuditInputError, type FoundManifest } from '../../audit/inventory/inventory';
import { at } from '../../audit/inventory/json-values';
import { readDescribedSubnets } from '../../audit/inventory/subnets';
import { checkSnapshot } from '../../audit/live/snapshot';
import type { AuditResult } from '../../audit/result';
import { inputName, readInput, writeFileAtomic } from '../../files/disk';
import { InputError } from '../../files/errors';
import { kindOf } from '../../files/input-kind';
import { parseSpec } from '../../files/read-spec';
import { LIMITS } from '../../files/syntax';
import { type ClusterPlan, planCluster } from '../../plan';
import { safe } from '../../report/text';
import { Context } from '../context';
import type { LiveOptions } from './live/calls';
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

export function inputFiles(flags: SourceFlags): string[] {
  const { terraformPlan, eksctl, snapshot, manifests = [], subnets, expect } = flags;
  return [terraformPlan, eksctl, snapshot, ...manifests, subnets, expect].flatMap((path) => path ?? []);
}

/** Reads the source that the flags name and the files beside it, and audits them together. */
export async function auditSource(flags: SourceFlags, common: AuditOptions, context: Context): Promise<AuditResult> {
  const { cluster, terraformPlan, eksctl, snapshot, subnets: subnetsFile, select, save } = flags;
  if (inputFiles(flags).filter((path) => path === '-').length > 1) {
    throw new InputError('Only one input can come from standard input. Give the others as files.');
  }
  // The files come first, so that a mistake in one costs no minutes of reading a cluster.
  const files: FoundManifest[][] = [];
  for (const path of flags.manifests ?? []) {
    files.push(await readDocuments(path, 'manifests', context, (all) => manifestsIn(all, inputName(path))));
  }
  const subnets =
    subnetsFile === undefined ? [] : await readDocuments(subnetsFile, 'subnets', context, readDescribedSubnets);
  const expect = flags.expect === undefined ? undefined : await readExpected(flags.expect, common, context);
  const options = { ...common, manifests: files.flat(), subnets, select, expect };

  if (cluster !== undefined) {
    checkSameCluster(cluster, expect);
    const { collectSnapshot } = require('./live/collect') as typeof import('./live/collect');
    const taken = await collectSnapshot(cluster, { ...flags, region: flags.region ?? expect?.region }, context);
    if (save !== undefined) writeOutput(save, `${JSON.stringify(taken)}\n`, context);
    return auditSnapshot(taken, options);
  }
  if (terraformPlan !== undefined) {
    return readDocuments(terraformPlan, 'terraform', context, ([json]) => auditTerraform(json, options));
  }
  if (eksctl !== undefined) {
    const isConfig = (document: unknown): boolean => kindOf(document) === 'eksctl';
    return readDocuments(eksctl, 'eksctl', context, (all) => auditEksctl(all.filter(isConfig), options));
  }
  if (snapshot !== undefined) {
    const taken = await readDocuments(snapshot, 'snapshot', context, ([json]) => checkSnapshot(json));
    checkSameCluster(taken.name, expect);
    return auditSnapshot(taken, options);
  }
  if (files.length > 0 && !expect) return auditManifests(options);
  throw new InputError(
    'Name what to audit: --terraform-plan FILE, --eksctl FILE, --cluster NAME, --snapshot FILE, or --manifests FILE with NodePools.',
  );
}

function manifestsIn(documents: readonly unknown[], source: string): FoundManifest[] {
  // A mistyped NodePool would be passed over, and the cluster would fit without it.
  for (const [index, object] of documents.entries()) {
    const isNamedSo = at(object, 'kind') === 'NodePool' && String(at(object, 'apiVersion')).startsWith('karpenter.sh/');
    if (isNamedSo || at(object, 'spec', 'template', 'spec', 'nodeClassRef') === undefined) continue;
    const remedy = 'Give it `apiVersion: karpenter.sh/v1` and `kind: NodePool`.';
    throw new AuditInputError(`Document ${index + 1} looks like a NodePool. ${remedy}`);
  }
  const objects = documents.filter((each) => kindOf(each) === 'manifests');
  if (objects.length > 0) return objects.map((object) => ({ object, source }));
  const remedy = "For a chart's values, give the output of `helm template`.";
  throw new AuditInputError(`It holds no Kubernetes object with an apiVersion and a kind. ${remedy}`);
}

async function readExpected(path: string, { catalog }: AuditOptions, context: Context): Promise<ClusterPlan> {
  const { spec, check } = parseSpec(await readInput(path, context.streams.stdin, LIMITS.bytes), path, catalog);
  return check(() => planCluster(spec));
}

function checkSameCluster(name: string, expect: ClusterPlan | undefined): void {
  if (!expect || expect.name === name) return;
  throw new InputError(`The spec of --expect is for cluster ${expect.name}, not ${safe(name)}. Give its own spec.`);
}

export function writeOutput(path: string, content: string, context: Context): void {
  writeFileAtomic(path, content);
  context.note(`Wrote ${path}`);
}
