import { catalogDate } from '../catalog/lookup';
import { checkSpec } from './check/check-spec';
import { devicePlugin, efaFindings } from './findings/nodes/accelerators';
import { capacityFindings } from './findings/network/capacity';
import { cooldownChecks } from './findings/cni/cooldown';
import { cniFindings } from './findings/cni/cni';
import { conntrackFindings, timeoutChecks } from './findings/cni/conntrack';
import { bottlerocketName, typeChecks } from './findings/nodes/groups';
import { networkChecks } from './findings/network/network';
import { nodePoolFindings, spotFindings } from './findings/nodes/node-pools';
import { nodeChecks } from './findings/nodes/node-room';
import { blocksForUnusedPods, capThatFits } from './findings/network/savings';
import { choiceFindings } from './findings/choices';
import { quotaFindings } from './findings/quotas';
import { extendedSupport, slowRolls, versionSkew } from './findings/nodes/upgrades';
import { type DraftFinding, type Findings, finished } from './findings/fixes';
import { tryFixes } from './findings/try-fixes';
import { perGroupSaving, slowerThanStock } from './findings/cni/tuning';
import { describeCni } from './output/describe-cni';
import { describeGroups, withMoreNodes } from './output/describe-groups';
import { describeSubnets, describeZones, smallestBlockPrefixLength } from './output/describe-network';
import { rankFindings } from './finding-codes';
import { buildModel, type Model, serviceCidr } from './model';
import { choicesInLock } from './placement/earlier-choices';
import type { ClusterPlan, Finding } from './cluster-plan';
import type { ClusterSpec } from './spec/cluster-spec';
import { controlPlaneZones, regionOf } from './network/zones';

const GROUP_CHECKS = [versionSkew, efaFindings, ...timeoutChecks, ...typeChecks, ...nodeChecks, ...cooldownChecks];
const CLUSTER_CHECKS = [
  capacityFindings,
  choiceFindings,
  ...networkChecks,
  cniFindings,
  nodePoolFindings,
  spotFindings,
  extendedSupport,
  slowRolls,
  devicePlugin,
  conntrackFindings,
  bottlerocketName,
  slowerThanStock,
  quotaFindings,
];

/** Works out a cluster's numbers. Malformed input throws a `SpecError`; unsafe input gives findings. */
export function planCluster(spec: ClusterSpec): ClusterPlan {
  const model = checkedModel(spec);
  const findings = withTriedFixes(model, [...draftFindings(model), ...allSavings(model)]);
  return withMoreNodes(describePlan(model, findings), model);
}

/** The same plan without the search for fixes and savings, which is most of the work when a cluster does not fit. */
export function planWithoutFixes(spec: ClusterSpec): ClusterPlan {
  const model = checkedModel(spec);
  const findings = draftFindings(model).map((draft) => finished(draft));
  return withMoreNodes(describePlan(model, findings), model);
}

export function describePlan(model: Model, findings: readonly Finding[], known?: ClusterPlan): ClusterPlan {
  const { spec } = model;
  const subnets = describeSubnets(model);
  const zones = describeZones(model, subnets);
  const plan: ClusterPlan = {
    formatVersion: 1,
    name: spec.name,
    kubernetesVersion: spec.kubernetesVersion,
    region: regionOf(spec.zones),
    catalogDate: catalogDate(spec),
    existingNetwork: spec.network?.subnets !== undefined,
    cidrs: model.cidrs,
    podCidrs: model.podCidrs,
    smallestBlockPrefixLength: smallestBlockPrefixLength(model),
    serviceCidr: serviceCidr(model),
    controlPlaneZones: controlPlaneZones(spec),
    cni: describeCni(model),
    subnets,
    zones,
    nodeGroups: describeGroups(model, known?.nodeGroups),
    maxTotalNodes: spec.maxTotalNodes,
    findings: rankFindings(findings, spec.acknowledge),
  };
  // Makes it the very data that --json prints, and shares nothing with the spec or the catalog.
  return JSON.parse(JSON.stringify(plan)) as ClusterPlan;
}

export const checkedModel = (spec: ClusterSpec): Model => buildModel(checkSpec(spec), choicesInLock(spec));

export const withTriedFixes = (model: Model, drafts: readonly DraftFinding[]): Finding[] =>
  tryFixes(model.spec, drafts, (edited) => draftFindings(buildModel(checkSpec(edited), model.earlier)));

const draftFindings = (model: Model): DraftFinding[] => [...sharedFindings(model), ...ownFindings(model)];

const findingsOf = (model: Model, checks: readonly ((model: Model) => Findings)[]): DraftFinding[] =>
  checks.flatMap((check) => [...check(model)]);

/** Ways to need fewer IPs. They take further layouts to find, and are only info. */
export const allSavings = (model: Model): DraftFinding[] =>
  findingsOf(model, [capThatFits, perGroupSaving, blocksForUnusedPods]);

/** Findings that a group has whatever the other groups are, given the warm targets. */
export const ownFindings = (model: Model, groups = model.groups): DraftFinding[] =>
  groups.flatMap((group) => GROUP_CHECKS.flatMap((check) => [...check(group, model)]));

export const sharedFindings = (model: Model): DraftFinding[] => findingsOf(model, CLUSTER_CHECKS);
