import { planCluster } from '../../../lib/plan';
import { formatPath } from '../../../lib/plan/validation/problems';
import { planGroup, specErrorOf, specOf, ZONES } from '../../support/specs';

const paths = (action: () => unknown) => specErrorOf(action).problems.map(({ path }) => formatPath(path));

test('one error lists every problem', () => {
  const spec = specOf(
    {
      a: { instanceTypes: ['m5.lrage'], maxNodes: 3, minNodes: 5, expectedPod: 4, colour: 'red' },
      b: { instanceTypes: ['m5.large'], zones: ['us-east-1d'], kind: 'manged' },
    },
    { kubernetesVersion: 1.3, network: { cidrs: ['10.0.1.0/20'] }, acknowledge: ['subnet-exhaused'] },
  );
  expect(paths(() => planCluster(spec)).sort()).toEqual([
    'acknowledge[0]',
    'kubernetesVersion',
    'network.cidrs[0]',
    'nodeGroups.a.colour',
    'nodeGroups.a.expectedPod',
    'nodeGroups.a.instanceTypes[0]',
    'nodeGroups.a.minNodes',
    'nodeGroups.b.kind',
    'nodeGroups.b.maxNodes',
    'nodeGroups.b.zones[0]',
  ]);
  const { message } = specErrorOf(() => planCluster(spec));
  for (const hint of [
    '"m5.large"?',
    '"expectedPods"?',
    '"managed"?',
    '"subnet-exhausted"?',
    'around it is 10.0.0.0/20',
  ]) {
    expect(message).toContain(hint);
  }
});

const subnet = { zone: ZONES[0], cidr: '10.0.0.0/24' };
const existing = (...subnets: object[]) => ({ zones: ZONES.slice(0, 1), network: { subnets } });

test.each([
  [{ network: { cidrs: ['10.0.0.0/8'] } }, /AWS allows \/16 to \/28 here. For more room, list several/],
  [{ network: { cidrs: ['10.0.0.0/23'] } }, /too small.*\/22/],
  [{ network: { cidrs: ['010.0.0.0/16'] } }, /Give an IPv4 CIDR block/],
  [{ network: { cidrs: ['10.0.0.0/16', '10.0.128.0/17'] } }, /overlaps 10.0.0.0\/16/],
  [{ network: { cidrs: ['${TfToken[TOKEN.3]}'] } }, /Terraform token/],
  [{ network: { podCidrs: ['100.64.0.0/16'] } }, /Only custom networking/],
  [{ network: { serviceCidr: '100.64.0.0/16' } }, /EKS refuses/],
  [{ network: { controlPlaneZones: ['us-east-1a', 'us-east-1f'] } }, /not one of the cluster's zones/],
  [{ zones: [...ZONES, 'us-east-1d'] }, /zoneSlots: 7.*replaces every subnet/],
  [{ zones: ['us-east-1a', 'us-east-1a'] }, /listed twice/],
  [{ zones: ['us-east-1a', 'us-west-2a'] }, /not in us-east-1/],
  [{ zones: ['#{TfToken[TOKEN.0]}'] }, /Terraform token/],
  [{ name: 'a b' }, /letters, digits/],
  [{ conntrack: { udpStreamSeconds: 30 } }, /from 60 to 180/],
  [{ conntrack: { udpSeconds: 61 } }, /from 30 to 60/],
  [{ conntrack: { tcpEstablishedSeconds: 432001 } }, /from 60 to 432000/],
  [{ conntrack: true }, /or false/],
  [{ catalog: 'catalog.json' }, /readCatalog/],
  [{ instanceTypeFacts: { 'm99.large': { enis: 3 } } }, /\["m99.large"\].addressesPerEni: It is missing/],
  [{ acknowledge: ['no-pod-eni'] }, /cannot work/],
  [{ formatVersion: 2 }, /Upgrade/],
  [{ nodeGroups: [{ instanceTypes: ['m5.large'], maxNodes: 1 }] }, /nodeGroups: A list is not allowed/],
  [{ nodeGroups: { constructor: {} } }, /reserves this name/],
  [{ nodeGroups: { g: null } }, /nodeGroups.g: null is not allowed/],
  [{ nodeGroups: { Workers: { instanceTypes: ['m5.large'], maxNodes: 1 } } }, /lower-case/],
  [existing(subnet, { ...subnet, cidr: '10.0.0.0/25' }), /overlaps/],
  [existing({ zone: ZONES[0] }), /neither a known CIDR nor an id/],
  [existing({ ...subnet, usedAddresses: 252 }), /at most 251/],
  [existing({ ...subnet, prefixReservations: ['10.0.1.0/25'] }), /not inside/],
  [{ network: { subnets: [subnet] } }, /no node subnet in us-east-1b/],
  [{ ...existing(subnet), cni: { customNetworking: true } }, /no pod subnet in us-east-1a/],
])('a cluster with %j is refused', (rest, reason) => {
  expect(specErrorOf(() => planGroup('m5.large', {}, rest)).message).toMatch(reason);
});

test.each([
  [{ maxNodes: -8.109562212591386e298 }, /Terraform token/],
  [{ maxPods: 2 }, /3 or more/],
  [{ labels: { resolve: () => ({}) } }, /labels: It is a Terraform token/],
  [{ kind: 'karpenter', labels: { 'kubernetes.io/arch': 'arm64' } }, /Karpenter sets/],
  [{ kind: 'karpenter', placements: { pods29: 11 } }, /11 nodes are pinned, and maxNodes allows 10/],
  [{ kind: 'karpenter', labels: { 'karpenter.sh': '' } }, /Karpenter sets/],
  [{ maxNodes: 2.5 }, /whole number/],
  [{ maxNodes: NaN }, /NaN is not allowed/],
  [{ instanceTypes: ['#{TfToken[TOKEN.0]}'] }, /Terraform token/],
  [{ instanceTypes: [] }, /at least one/],
  [{ instanceTypes: 'm5.large' }, /Give a list/],
  [{ instanceTypes: { families: ['zz9'] } }, /matches no type in the catalog. Widen it/],
  [{ instanceTypes: { families: ['m6g'] } }, /For Graviton add architectures: \['arm64'\]/],
  [{ instanceTypes: { families: ['g5'] } }, /for a GPU or Neuron type `accelerator`/],
  [{ instanceTypes: { families: ['inf2'] } }, /for a GPU or Neuron type `accelerator`/],
  [{ instanceTypes: { families: ['g5g'] } }, /architectures: \['arm64'\], for a GPU or Neuron type `accelerator`/],
  [{ instanceTypes: { families: ['m6g'], architectures: ['x86_64'] } }, /Widen it/],
  [{ instanceTypes: { families: ['m4'] } }, /None of the matches/],
  [{ instanceTypes: { family: ['m5'] } }, /Did you mean "families"/],
  [{ knid: 'managed' }, /Did you mean "kind"/],
  [{ nimNodes: 1 }, /Did you mean "minNodes"/],
  [{ addons: {} }, /addons: Unknown field. The fields here are: instanceTypes, /],
  [{ warmPool: 3 }, /warmPool: 3 is not allowed. Give a map. Its fields are: size, state, prePullImages\./],
  [{ labels: { 'node-role.kubernetes.io/worker': '' } }, /kubelet exits/],
  [{ labels: { team: 'a "b"' } }, /labels.team: "a \\"b\\"" is not allowed/],
  [{ labels: { team: 'a\n' } }, /labels.team/],
  [{ labels: { '${x}': 'a' } }, /labels\["\$\{x\}"\]/],
  [{ labels: { team: 'x'.repeat(64) } }, /up to 63/],
  [{ labels: { 'eks-headroom/group': 'x' } }, /sets this label itself/],
  [{ kind: 'karpenter', labels: { 'karpenter.sh/nodepool': 'x' } }, /Karpenter sets/],
  [{ kind: 'karpenter', minNodes: 1 }, /no minimum/],
  [{ taints: [{ key: 'a', value: '$(id)', effect: 'NoSchedule' }] }, /taints\[0\].value/],
  [{ taints: [{ key: 'a', effect: 'NO_SCHEDULE' }] }, /Did you mean "NoSchedule"/],
  [{ kind: 'self-managed', warmPool: {} }, /warmPool.size: It is missing/],
  [{ kind: 'self-managed', warmPool: { size: 1, prePullImages: ['a; reboot'] } }, /image reference/],
  [{ subnets: ['10.0.0.0/19'] }, /Did you mean "10.0.0.0\/18"/],
])('a group with %j is refused', (group, reason) => {
  expect(specErrorOf(() => planGroup('m5.large', group)).message).toMatch(reason);
});

test.each([null, undefined, 7, 'text', []])('%j is no spec', (input: any) => {
  expect(paths(() => planCluster(input))).toEqual(['(top level)']);
});

test('labels that kubelet accepts, and fields set to undefined, pass', () => {
  const labels = { 'node.kubernetes.io/lifecycle': 'spot', 'example.com/empty': '', 'notkubernetes.io/a': 'b' };
  expect(planGroup('m5.large', { labels, maxPods: undefined }, { cni: undefined }).nodeGroups.g!.labels).toEqual(
    labels,
  );
});
