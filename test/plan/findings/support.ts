import { parse } from 'yaml';
import { type ClusterPlan, type Finding, planCluster } from '../../../lib/plan';
import { applyEdits } from '../../../lib/plan/findings/fixes';

const PATH = String.raw`(?:cni|network|nodeGroups)\.[\w.-]*\w|maxTotalNodes`;
const SET = new RegExp(String.raw`(${PATH}): (\{.*?\}|\[.*?\]|'.*?'|\w+)`, 'g');
const REMOVE = new RegExp(String.raw`remove ((?:(?:${PATH})(?:, | and )?)+)`, 'i');

/** What a reader of one printed option would edit. Where it asks for ranges, the reader has some in 100.64.0.0/10. */
function editsIn(option: string, spec: any, plan: ClusterPlan): Record<string, unknown> {
  const removed = REMOVE.exec(option)?.[1]!.match(new RegExp(PATH, 'g')) ?? [];
  const edits = Object.fromEntries([
    ...removed.map((path) => [path, undefined]),
    ...[...option.matchAll(SET)].map(([, path, value]) => [path, parse(value!)]),
  ]);
  const [, count, bits, key] = /(\d+) free \/(\d+) CIDR blocks? to network\.(\w+)/.exec(option) ?? [];
  if (key) {
    const blocks = Array.from({ length: Number(count) }, (_, index) => `100.${127 - index}.0.0/${bits}`);
    edits[`network.${key}`] = [...plan[key as 'cidrs' | 'podCidrs'], ...blocks];
  }
  const [, role, zone, length] = /an empty (\w+) subnet in (\S+), a \/(\d+)/.exec(option) ?? [];
  if (role) edits['network.subnets'] = [...spec.network.subnets, { zone, role, cidr: `100.127.0.0/${length}` }];
  return edits;
}

/** The spec after each option of a finding's fix that gives lines to change, read from the text as it is printed. */
export const specsAfter = ({ fix }: Finding, spec: any, plan: ClusterPlan): any[] =>
  fix
    .split('. Or ')
    .filter((option) => /^(set|remove|append) /i.test(option))
    .map((option) => editsIn(option, spec, plan))
    .filter((edits) => Object.keys(edits).length > 0)
    .map((edits) => applyEdits(spec, edits));

/** The spec after each of the fixes of its finding with this code. */
export function fixedSpecs(spec: any, code: string): any[] {
  const plan = planCluster(spec);
  return plan.findings.filter((each) => each.code === code).flatMap((each) => specsAfter(each, spec, plan));
}
