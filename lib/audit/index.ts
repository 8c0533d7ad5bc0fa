// A source is read into an inventory, which is counted under each of its readings and then judged.
import { catalogDate } from '../catalog/lookup';
import type { CatalogOptions } from '../catalog/types';
import type { ClusterPlan } from '../plan/cluster-plan';
import { rankFindings } from '../plan/finding-codes';
import { findingsUnderEveryReading } from './checks/every-reading';
import { nodePoolSurgeFindings } from './checks/overrun';
import { fromZeroFindings } from './checks/scale-from-zero';
import { cniFindings, networkFindings } from './checks/settings';
import { uncountedFindings } from './checks/uncounted';
import { isCounted } from './count/group-demand';
import { TypeCatalog } from './count/instance-types';
import { ClusterReading, clusterReadings } from './count/readings';
import { groupReports, subnetReport } from './count/reports';
import { readEksctl } from './eksctl';
import { compareWithPlan, comparisonFindings } from './expect';
import { notChecked, verdictOf } from './findings';
import { bindingCap } from './inventory/aws-terms';
import { withOpenSwitches } from './inventory/cni-settings';
import type { FoundManifest, FoundSubnet, Inventory } from './inventory/inventory';
import { applySubnetHints, withDescribedSubnets, withIpsInUse } from './inventory/subnets';
import { manifestsAlone, withManifests } from './kubernetes/manifests';
import { liveInventory } from './live';
import { type ClusterView, viewOf } from './live/cluster-view';
import { nodeFindings, nodeStates } from './live/nodes';
import type { Snapshot } from './live/snapshot';
import { inspectSubnets } from './live/subnets';
import type { AuditResult } from './result';
import { describeAsSpec } from './spec/advice';
import { readTerraform } from './terraform';
import { defined } from '../plan/util/arithmetic';

export { AuditInputError } from './inventory/inventory';
export { checkSnapshot, type Snapshot } from './live/snapshot';
export type { AuditResult } from './result';

export interface AuditOptions extends CatalogOptions {
  /** Codes of findings to report as `info`. @default [] */
  readonly acknowledge?: readonly string[];
  /** Kubernetes objects kept outside the source. They win over its own. @default [] */
  readonly manifests?: readonly FoundManifest[];
  /** Subnets that the source knows by id or tag alone. @default [] */
  readonly subnets?: readonly FoundSubnet[];
  /** The cluster's name, where a file holds several. */
  readonly select?: string;
  /** What a live cluster should match. */
  readonly expect?: ClusterPlan;
}

/** Audits the output of `terraform show -json`. */
export function auditTerraform(json: unknown, options: AuditOptions = {}): AuditResult {
  return judge(readTerraform(json, options.select), options);
}

/** Audits the ClusterConfig documents of an eksctl file. */
export function auditEksctl(configs: readonly unknown[], options: AuditOptions = {}): AuditResult {
  return judge(readEksctl(configs, options), options);
}

/** Audits Karpenter's NodePools by themselves. */
export function auditManifests(options: AuditOptions): AuditResult {
  return judge(manifestsAlone(), options);
}

export function auditSnapshot(snapshot: Snapshot, options: AuditOptions = {}): AuditResult {
  const view = viewOf(snapshot);
  // Nodes of a group that cannot be counted must count as they are now, so first learn which groups can be.
  const trial = new ClusterReading(complete(liveInventory(view, new Set()), options), catalogOf(options, view));
  const counted = new Set(trial.likeliest.filter(isCounted).map(({ found }) => found.source));
  return judge(liveInventory(view, counted), options, view);
}

/** A live audit has asked EC2 for the region's types that the bundled catalog lacked. */
function catalogOf({ catalog, instanceTypeFacts }: AuditOptions, live?: Snapshot): TypeCatalog {
  const fromEc2 = live?.catalog?.instanceTypes;
  const options = { catalog, instanceTypeFacts: { ...fromEc2, ...instanceTypeFacts } };
  return new TypeCatalog(options, fromEc2 !== undefined, live?.lacksTypes);
}

/** Adds what the files beside the source, and this package's audit tags, say. */
function complete(found: Inventory, { subnets, manifests }: AuditOptions): Inventory {
  const whole = withIpsInUse(applySubnetHints(withManifests(withDescribedSubnets(found, subnets), manifests)));
  const neighbours = whole.neighbours?.map((other) => ({ ...other, cni: withOpenSwitches(other.cni) }));
  return { ...whole, cni: withOpenSwitches(whole.cni), neighbours };
}

function judge(found: Inventory, options: AuditOptions, live?: ClusterView): AuditResult {
  const clusters = clusterReadings(complete(found, options), catalogOf(options, live));
  const [cluster] = clusters;
  const { inventory, catalog } = cluster;
  const usages = cluster.count();
  const now = live && inspectSubnets(live, cluster.cni);
  const nodes = nodeStates(live?.nodes ?? [], cluster);
  const compared = live && options.expect && compareWithPlan(live, cluster, options.expect);
  const { spec, plan, members = [], findings: advice } = describeAsSpec(cluster, usages, nodes);
  const findings = [
    ...(live && now ? [...now.findings, ...nodeFindings(live, nodes, cluster)] : []),
    ...(compared ?? []).flatMap(comparisonFindings),
    ...inventory.findings,
    ...findingsUnderEveryReading(clusters),
    ...networkFindings(inventory, usages),
    ...cniFindings(cluster),
    ...uncountedFindings(clusters),
    ...nodePoolSurgeFindings(cluster),
    ...advice,
    ...fromZeroFindings(cluster),
  ];
  const groups = groupReports(cluster.likeliest);
  if (groups.every((group) => group.cluster !== undefined) && verdictOf(findings) === 'fits') {
    const fix = 'Audit the file that makes its nodes, or the live cluster.';
    findings.push(notChecked(inventory.name, 'No node group that can launch a node was found.', fix));
  }
  const distinct = new Map(findings.map((one) => [JSON.stringify(one), one]));
  const ranked = rankFindings([...distinct.values()], options.acknowledge);

  const subnets = new Map(now?.reports.map((report) => [report.name, report]));
  for (const report of usages.map(subnetReport))
    subnets.set(report.name, { ...defined(report), ...subnets.get(report.name) });
  return {
    formatVersion: 1,
    name: inventory.name,
    verdict: verdictOf(ranked),
    takenAt: live?.takenAt,
    catalogDate: catalog.isComplete ? undefined : catalogDate(options),
    spec,
    plan: plan && { ...plan, findings: ranked },
    sources: Object.fromEntries([...members].map(([name, { source }]) => [name, [source]])),
    subnets: [...subnets.values()],
    groups,
    maxNodesTotal: bindingCap(inventory),
    nodes: nodes.map(({ report }) => report),
    expectations: compared?.map(({ subject, expected, found, status }) => ({ subject, expected, found, status })),
    findings: ranked,
  };
}
