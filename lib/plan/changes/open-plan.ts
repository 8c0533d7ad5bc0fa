import type { ClusterPlan, Finding } from '../cluster-plan';
import type { DraftFinding } from '../findings/fixes';
import { capThatFits } from '../findings/network/savings';
import { resolveGroups } from '../groups/resolve-groups';
import { buildModel, type Model } from '../model';
import { checkedModel, describePlan, withTriedFixes, ownFindings, allSavings, sharedFindings } from '../plan-cluster';
import { checkSpec, totalNodesProblems } from '../check/check-spec';
import type { ClusterSpec, NodeGroupSpec } from '../spec/cluster-spec';
import { type Problem, throwIfAny } from '../validation/problems';
import { fields, textOrEmpty } from '../validation/schema-parts';
import { schemaProblems } from '../validation/schema-problems';
import { recordPlan } from './record-plan';
import { hasOverfullSubnet } from '../placement/lay-out';
import { withMoreNodes } from '../output/describe-groups';

export type GroupEntry = readonly [name: string, spec: NodeGroupSpec];

/** A plan that groups can be added to. */
export interface OpenPlan {
  /** All that is built from, but not yet each group's `moreNodes`. */
  readonly plan: ClusterPlan;
  complete(): ClusterPlan;
  /** Plans the cluster with one more group. The CIDR blocks, the warm targets and the other groups' limits stay. */
  withGroup(name: string, group: NodeGroupSpec): OpenPlan;
}

export function openPlan(spec: ClusterSpec): OpenPlan {
  const model = checkedModel(spec);
  return opened(model, sharedFindings(model), [...ownFindings(model), ...allSavings(model)]);
}

export const extendPlan = (spec: ClusterSpec, added: readonly GroupEntry[]): ClusterPlan =>
  added.reduce((open, [name, group]) => open.withGroup(name, group), openPlan(spec)).complete();

const identity = ({ code, path, message }: Finding): string => `${code} ${path} ${message}`;

/** `lasting` are the findings that a further group does not change. So that adding one is quick, they are found once. */
function opened(model: Model, shared: DraftFinding[], lasting: DraftFinding[], known?: ClusterPlan): OpenPlan {
  const findings = withTriedFixes(model, [...shared, ...lasting]);
  const plan = describePlan(model, findings, known);
  const tried = new Map(findings.map((finding) => [identity(finding), finding]));
  const asTried = (draft: DraftFinding): DraftFinding => (draft.fixes && tried.get(identity(draft))) ?? draft;

  const withGroup = (name: string, group: NodeGroupSpec): OpenPlan => {
    const { spec, earlier, packing, cidrs, podCidrs } = model;
    const tuning = { ...model.tuning, reason: 'These settings were chosen before the later groups were added.' };
    checkAddition(spec, name, group);
    const built = { cidrs, podCidrs, groups: new Map(Object.entries(recordPlan(plan).nodeGroups)), tuning, packing };
    const extended = { ...spec, nodeGroups: { ...spec.nodeGroups, [name]: group } };
    const added = resolveGroups(spec, [[name, group]]);
    const next = buildModel(extended, { ...earlier, built }, [...model.groups, ...added]);
    const own = ownFindings(next, next.groups.slice(-1));

    const now = [...sharedFindings(next), ...(hasOverfullSubnet(next) ? capThatFits(next) : [])];
    const kept = lasting.filter(({ code }) => code !== 'total-nodes-that-fit');
    return opened(next, now.map(asTried), [...kept.map(asTried), ...own], plan);
  };
  let whole: ClusterPlan | undefined;
  return { plan, withGroup, complete: () => (whole ??= withMoreNodes(plan, model)) };
}

function checkAddition(spec: ClusterSpec, name: string, group: NodeGroupSpec): void {
  // As a key, any name would turn into text.
  throwIfAny(schemaProblems(fields({ name: textOrEmpty }), { name }));
  checkSpec({ ...spec, lock: undefined, nodeGroups: { [name]: group } });
  const others = Object.values(spec.nodeGroups);
  const problems: Problem[] = totalNodesProblems(spec.maxTotalNodes, [...others, group]);
  const path = ['nodeGroups', name];
  if (Object.hasOwn(spec.nodeGroups, name)) {
    problems.push({ path, message: 'The cluster has a group of this name.', remedy: 'Use another name.' });
  }
  if (group.os === 'windows' && !others.some(({ os }) => os === 'windows')) {
    const message = "The CNI's settings were made without Windows, and an added group does not change them.";
    problems.push({ path, message, remedy: 'Put the first Windows group in `nodeGroups`.' });
  }
  throwIfAny(problems);
}
