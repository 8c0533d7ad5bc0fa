import { formatList } from '../../plan/util/format';
import { KARPENTER_DISCOVERY_TAG } from '../inventory/aws-terms';
import type { FoundGroup, FoundManifest, FoundSubnet, OpenTag } from '../inventory/inventory';
import { at, list, matchesWildcards, unique } from '../inventory/json-values';
import { DESCRIBE_SUBNETS, PASS_MANIFESTS, subnetList, WRITE_OUT_TAGS } from '../inventory/names';
import { describesSubnets } from '../inventory/subnets';
import { isPlaceholder, unknownSubnets } from '../inventory/unknowns';
import { allowsZone, unmetTags } from './node-pool';
import { nameOf } from './workloads';

const NO_CLASS = {
  message: 'It names no EC2NodeClass, or the name is unknown until apply, so it is not counted.',
  fix: `Check its nodeClassRef.name. ${PASS_MANIFESTS}`,
};

/** What to add to a NodePool whose EC2NodeClass is missing, partly unknown, or selects no subnet of the input. */
export function placePool(
  pool: FoundGroup,
  className: string,
  nodeClass: FoundManifest | undefined,
  subnets: readonly FoundSubnet[],
): Partial<FoundGroup> {
  const refuse = (problem: string, fix: string): Partial<FoundGroup> => ({
    subnets: [],
    openSubnets: { message: `Its EC2NodeClass "${className}" ${problem}, so it is not counted.`, fix },
  });
  if (describesSubnets(pool.tags)) return {};
  if (!nodeClass && className === '') return { openSubnets: NO_CLASS };
  if (!nodeClass) return refuse('is not in the input', PASS_MANIFESTS);
  const allowed = subnets.filter((subnet) => allowsZone(pool.requirements ?? [], subnet));
  if (nodeClass.possibleSubnets) return withUnknownClass(pool, nodeClass, allowed);

  const terms = list(at(nodeClass.object, 'spec', 'subnetSelectorTerms'));
  const deciding = (subnet: FoundSubnet): OpenTag[] => terms.flatMap((term) => tagsThatWouldMatch(term, subnet));
  const further = allowed.filter((subnet) => !pool.subnets.includes(subnet.ref) && deciding(subnet).length > 0);
  if (further.length > 0) return withOpenTags(pool, further, further.flatMap(deciding));
  const selected = subnets.filter(({ ref }) => pool.subnets.includes(ref));
  const vpcs = unique(selected.flatMap(({ vpc }) => (vpc?.startsWith('vpc-') ? vpc : [])));
  if (vpcs.length > 1) {
    return refuse(
      `selects subnets of several VPCs (${formatList(vpcs)})`,
      "Give --subnets only those of the cluster's VPC.",
    );
  }
  if (pool.subnets.length > 0) return {};
  const fillIn = 'Its subnetSelectorTerms hold a variable. Pass the manifest as it is applied, as after `envsubst`.';
  return refuse('selects no subnet of the input', isPlaceholder(JSON.stringify(terms)) ? fillIn : DESCRIBE_SUBNETS);
}

function withUnknownClass(
  pool: FoundGroup,
  nodeClass: FoundManifest,
  allowed: readonly FoundSubnet[],
): Partial<FoundGroup> {
  const { object, source, possibleSubnets = [] } = nodeClass;
  const refs = [...pool.subnets, ...possibleSubnets];
  const candidates = allowed.filter(({ ref }) => possibleSubnets.length === 0 || refs.includes(ref));
  const tagged = candidates.filter(({ tags }) => KARPENTER_DISCOVERY_TAG in tags);
  const lack = {
    message: `Its EC2NodeClass, in ${source}, holds a value that is unknown until apply.`,
    fix: 'Pass the EC2NodeClass as --manifests, with any text in place of that value.',
  };
  if (candidates.length === 0) return { openSubnets: lack };
  return {
    subnets: (tagged.length > 0 ? tagged : candidates).map(({ ref }) => ref),
    unknowns: [unknownSubnets(lack, candidates)],
    openMaxPods: nameOf(object) === '' ? lack : pool.openMaxPods,
  };
}

/** The pool's class may select `candidates` too, by tags that the plan does not show. */
function withOpenTags(pool: FoundGroup, candidates: FoundSubnet[], tags: readonly OpenTag[]): Partial<FoundGroup> {
  const sources = formatList(unique(tags.map(({ source }) => source)), 3);
  const message = `Its EC2NodeClass selects subnets by tag, and the plan does not show the tags that come from ${sources}.`;
  if (pool.subnets.length === 0) return { openSubnets: { message, fix: WRITE_OUT_TAGS } };
  // One more subnet can open a zone with little room, and all of them give most room.
  const choices = [...(candidates.length > 1 ? [candidates] : []), ...candidates.map((one) => [one])];
  const readings = choices.map((subnets) => ({
    label: `it selects ${subnetList(subnets)} too`,
    values: { subnets: [...pool.subnets, ...subnets.map(({ ref }) => ref)] },
  }));
  return { unknowns: [{ message, fix: WRITE_OUT_TAGS, readings }] };
}

/** The open tags with which the subnet would have all that a term asks for. Empty where it cannot. */
function tagsThatWouldMatch(term: unknown, subnet: FoundSubnet): OpenTag[] {
  const found = unmetTags(term, subnet).map(([wanted, pattern]) =>
    (subnet.openTags ?? []).filter(
      ({ key = wanted, value }) => key === wanted && (value === undefined || matchesWildcards(pattern, value)),
    ),
  );
  return found.every(({ length }) => length > 0) ? found.flat() : [];
}
