import { checkSpec } from './spec/check-spec';
import { acceleratorFindings } from './findings/nodes/accelerators';
import { capacityFindings } from './findings/network/capacity';
import { cooldownFindings } from './findings/cni/cooldown';
import { cniFindings } from './findings/cni/cni';
import { companyNetworkFindings } from './findings/network/company-network';
import { conntrackFindings } from './findings/cni/conntrack';
import { groupFindings } from './findings/nodes/groups';
import { networkFindings } from './findings/network/network';
import { nodePoolFindings } from './findings/nodes/node-pools';
import { nodeRoomFindings } from './findings/nodes/node-room';
import { capThatFits, totalNodesFindings } from './findings/network/total-nodes';
import { totalNodesProblems } from './spec/check-node-counts';
import { choiceFindings } from './findings/choices';
import { quotaFindings } from './findings/quotas';
import { upgradeFindings } from './findings/nodes/upgrades';
import type { DraftFinding } from './findings/fixes';
import { type PlanInput, type TriedFinding, tryFixes } from './findings/try-fixes';
import { savings, slowerThanStock } from './findings/cni/tuning';
import { describeCni } from './output/describe-cni';
import { describeGroups } from './output/describe-groups';
import * as network from './output/describe-network';
import { rankFindings } from './findings/codes';
import { buildModel, type GroupEntry, type Model } from './model';
import { type Problem, throwIfAny } from './validation/problems';
import type { ClusterPlan, Finding } from './cluster-plan';
import type { ClusterSpec } from './spec/cluster-spec';
import { controlPlaneZones, regionOf } from './network/zones';
import { fields, textOrEmpty } from './validation/schema-parts';
import { schemaProblems } from './validation/schema-problems';

const nameSchema = fields<{ name: string }>({ name: textOrEmpty });

/** Works out a cluster's numbers. Malformed input throws a `SpecError`; unsafe input gives findings. */
export function planCluster(spec: ClusterSpec): ClusterPlan {
  return extendPlan(spec, []);
}

/** Plans `spec`, then fits the added groups into what is left. The network and the earlier groups stay. */
export function extendPlan(spec: ClusterSpec, added: readonly GroupEntry[]): ClusterPlan {
  const model = checkedModel({ spec, added });
  return describePlan(
    model,
    findingsWithFixes(model).map(({ finding }) => finding),
  );
}

/** The same plan without the search for fixes and savings, which is most of the work when a cluster does not fit. */
export function planWithoutFixes(spec: ClusterSpec, added: readonly GroupEntry[] = []): ClusterPlan {
  const model = checkedModel({ spec, added });
  return describePlan(model, draftFindings(model));
}

function describePlan(model: Model, findings: readonly Finding[]): ClusterPlan {
  const { spec } = model;
  const subnets = network.describeSubnets(model);
  const zones = network.describeZones(model, subnets);
  const plan: ClusterPlan = {
    formatVersion: 1,
    name: spec.name,
    kubernetesVersion: spec.kubernetesVersion,
    region: regionOf(spec.zones),
    existingNetwork: spec.network?.subnets !== undefined,
    cidrs: network.vpcBlocks(model),
    podCidrs: network.podBlocks(model),
    smallestBlockPrefixLength: network.smallestBlockPrefixLength(model),
    serviceCidr: network.serviceCidr(model),
    controlPlaneZones: controlPlaneZones(spec),
    cni: describeCni(model),
    subnets,
    zones,
    nodeGroups: describeGroups(model),
    maxTotalNodes: spec.maxTotalNodes,
    findings,
  };
  const ranked = rankFindings(findings, spec.acknowledge);
  // Makes it the very data that --json prints, and shares nothing with the spec or the catalog.
  return JSON.parse(JSON.stringify({ ...plan, findings: ranked })) as ClusterPlan;
}

export function checkedModel({ spec, added }: PlanInput): Model {
  checkSpec(spec);
  if (added.length > 0) {
    // As a key, any name would turn into text.
    throwIfAny(added.flatMap(([name]) => schemaProblems(nameSchema, { name })));
    checkSpec({ ...spec, nodeGroups: Object.fromEntries(added) });
    const groups = [...Object.values(spec.nodeGroups), ...added.map(([, group]) => group)];
    throwIfAny([...additionProblems(spec, added), ...totalNodesProblems(spec.maxTotalNodes, groups)]);
  }
  return buildModel(spec, added);
}

export function findingsWithFixes(model: Model): TriedFinding[] {
  const drafts = [...draftFindings(model), ...capThatFits(model), ...savings(model)];
  return tryFixes(model, drafts, (edited) => draftFindings(checkedModel(edited)));
}

function draftFindings(model: Model): DraftFinding[] {
  return [
    ...capacityFindings(model),
    ...choiceFindings(model),
    ...networkFindings(model),
    ...companyNetworkFindings(model),
    ...cniFindings(model),
    ...groupFindings(model),
    ...nodePoolFindings(model),
    ...upgradeFindings(model),
    ...nodeRoomFindings(model),
    ...totalNodesFindings(model),
    ...acceleratorFindings(model),
    ...conntrackFindings(model),
    ...cooldownFindings(model),
    ...slowerThanStock(model),
    ...quotaFindings(model, network.describeZones(model, network.describeSubnets(model))),
  ];
}

function additionProblems(spec: ClusterSpec, added: readonly GroupEntry[]): Problem[] {
  const names = new Set(Object.keys(spec.nodeGroups));
  const hasWindows = Object.values(spec.nodeGroups).some(({ os }) => os === 'windows');
  return added.flatMap(([name, { os }]) => {
    const path = ['nodeGroups', name];
    if (names.has(name)) return { path, message: 'The cluster has a group of this name.', remedy: 'Use another name.' };
    names.add(name);
    if (os !== 'windows' || hasWindows) return [];
    const message = "The CNI's settings were made without Windows, and an added group does not change them.";
    return { path, message, remedy: 'Put the first Windows group in `nodeGroups`.' };
  });
}
