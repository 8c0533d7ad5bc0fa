import schema from '../../../spec.schema.json';
import { comparePlans, planCluster } from '../../../lib/plan';
import { withGroup } from '../../support/lock';
import { specOf, STOCK, ZONES } from '../../support/specs';

const group = { instanceTypes: ['m5.large'], minNodes: 2, maxNodes: 60, expectedPods: 20, labels: { a: '1', b: '2' } };
const before = specOf(
  { m: group, s: { ...group, kind: 'self-managed' }, k: { ...group, minNodes: 0, kind: 'karpenter' } },
  { cni: STOCK, kubernetesVersion: '1.35' },
);
const changes = (after: any, from = before) => comparePlans(planCluster(from), planCluster(after));
const kinds = (after: any) => changes(after).map(({ kind }) => kind);

test.each<[string, object, string[]]>([
  ['m', { labels: { b: '2', a: '1' } }, []],
  ['m', { expectedPods: 21 }, ['in-place']],
  ['m', { minNodes: 4 }, ['in-place']],
  ['m', { maxNodes: 90, maxUnavailable: '10%' }, ['in-place']],
  ['m', { labels: { a: '2' } }, ['roll']],
  ['m', { maxPods: 25 }, ['roll']],
  ['m', { kubernetesVersion: '1.34' }, ['roll']],
  ['m', { os: 'bottlerocket' }, ['roll']],
  ['m', { kubelet: { systemReserved: { memory: '100Mi' } } }, ['roll']],
  ['m', { instanceTypes: ['m5.large', 'm5a.large'] }, ['replace-group']],
  ['m', { capacityType: 'spot' }, ['replace-group']],
  ['m', { kind: 'self-managed' }, ['replace-group']],
  ['m', { maxNodes: 30 }, ['remove-nodes']],
  ['s', { instanceTypes: ['m5a.large'] }, ['in-place']],
  ['s', { labels: {} }, ['in-place']],
  ['s', { labels: {}, rollingUpdate: true }, ['roll', 'in-place']],
  ['k', { instanceTypes: ['m5.large', 'm5a.large'] }, ['in-place']],
  ['k', { instanceTypes: ['m5a.large'] }, ['roll', 'in-place']],
  ['k', { maxNodes: 30 }, ['remove-nodes']],
  ['k', { maxPods: 25 }, ['remove-nodes', 'add']],
  ['new', group, ['add']],
])('group %s with %j gives %j', (name, fields, expected) => {
  expect(kinds(withGroup(before, name, fields))).toEqual(expected);
});

describe("an edit of any field of a group's spec is a change", () => {
  const selfManaged = { kind: 'self-managed' };
  const karpenter = { kind: 'karpenter', minNodes: undefined };
  const targets = { warmIpTarget: 2, minimumIpTarget: 9 };
  // Each row: the field, its new value, and what else the group or the cluster needs for it.
  const EDITS: [string, unknown, object?, object?][] = [
    ['instanceTypes', ['m5a.large']],
    ['maxNodes', 90],
    ['limits', { cpu: 90 }, { ...karpenter, maxNodes: undefined, limits: { cpu: 60 } }],
    ['minNodes', 6],
    ['zones', ZONES.slice(0, 2)],
    ['subnets', ['10.1.0.0/18', '10.1.64.0/18', '10.1.128.0/18']],
    ['placements', { 'us-east-1a-2': 5 }],
    ['expectedPods', 21],
    ['maxPods', 25],
    ['podChurnPerMinute', 1],
    ['warmIpTarget', 3, targets, { cni: { perGroup: true } }],
    ['minimumIpTarget', 10, targets, { cni: { perGroup: true } }],
    ['securityGroupPods', 3, {}, { cni: { ...STOCK, podSecurityGroups: true } }],
    ['maxUnavailable', 5],
    ['rollingUpdate', true, selfManaged],
    ['kubernetesVersion', '1.35'],
    ['kind', 'self-managed'],
    ['os', 'bottlerocket'],
    ['capacityType', ['spot', 'on-demand'], { ...karpenter, capacityType: 'spot' }],
    ['labels', {}],
    ['taints', [{ key: 'a', effect: 'NoSchedule' }]],
    ['warmPool', { size: 3, state: 'running' }, { ...selfManaged, warmPool: { size: 3 } }],
    ['spareNodes', 1],
    ['daemons', { podNetwork: 2 }],
    ['kubelet', { systemReserved: { memory: '100Mi' } }],
    ['instanceStore', 'raid0', { instanceTypes: ['m5d.large'] }],
    ['efa', true, { ...selfManaged, instanceTypes: ['p4d.24xlarge'], maxPods: 50 }],
    ['conntrack', false],
  ];

  test('every field has a row, so a new one must be recorded in the lock', () => {
    const fields = Object.keys(schema.properties.nodeGroups.additionalProperties.properties);
    expect(EDITS.map(([field]) => field).sort()).toEqual(fields.sort());
  });

  test.each(EDITS.map(([field, value, own = {}, rest = {}]) => ({ field, value, own, rest })))(
    '$field',
    ({ field, value, own, rest }) => {
      const network = { cidrs: ['10.0.0.0/16', '10.1.0.0/16'] };
      const from = specOf({ g: { ...group, ...own } }, { cni: STOCK, network, ...rest });
      const paths = changes(withGroup(from, 'g', { [field]: value }), from).map(({ path }) => path);
      expect(paths).toContainEqual(expect.stringMatching(/^nodeGroups\.g/));
    },
  );
});

test('a roll says how many nodes it replaces, and for about how long', () => {
  // Each zone has 20 nodes, and a batch is taken to last 10 minutes. A NodePool of 60 replaces 6 at once.
  expect(changes({ ...before, kubernetesVersion: '1.36' }).filter(({ kind }) => kind === 'roll')).toMatchObject([
    { path: 'nodeGroups.m', nodes: 60, minutes: 200, message: expect.stringContaining('about 3 hours') },
    { path: 'nodeGroups.k', nodes: 60, minutes: 100 },
  ]);
});

test('a group that is held back does not roll with the control plane', () => {
  const after = withGroup({ ...before, kubernetesVersion: '1.36' }, 'm', { kubernetesVersion: '1.35' });
  expect(changes(after).map(({ path }) => path)).not.toContain('nodeGroups.m');
});

test('a maxUnavailable of the same edit governs the roll, since the guard sets it first', () => {
  // A zone's 20 nodes go in two batches.
  const [roll] = changes(withGroup(before, 'm', { labels: {}, maxNodes: 90, maxUnavailable: 10 }));
  expect(roll).toMatchObject({ kind: 'roll', minutes: 20 });
});

test.each([{ ipMode: 'prefix' }, { customNetworking: true }])('%j rolls the nodes, even with maxPods set', (cni) => {
  const fixed = specOf({ m: { ...group, maxPods: 20 } });
  expect(changes({ ...fixed, cni }, fixed)[0]).toMatchObject({
    kind: 'roll',
    path: 'nodeGroups.m',
  });
});

const blocks = (...cidrs: string[]) => ({ network: { cidrs } });
test.each<[object, string, string]>([
  [{ name: 'other' }, 'refused', 'name'],
  [{ zones: [ZONES[0], ZONES[1], 'us-east-1d'] }, 'remove-nodes', 'zones'],
  [{ zones: [ZONES[1], ZONES[0], ZONES[2]] }, 'refused', 'zones'],
  [blocks('10.1.0.0/16', '10.0.0.0/16'), 'refused', 'network.cidrs'],
  [blocks('10.0.0.0/16'), 'remove-nodes', 'network.cidrs'],
  [{ network: { cidrs: ['10.0.0.0/16', '10.1.0.0/16'], zoneSlots: 7 } }, 'refused', 'network.zoneSlots'],
  [
    { network: { cidrs: ['10.0.0.0/16', '10.1.0.0/16'], serviceCidr: '192.168.0.0/16' } },
    'refused',
    'network.serviceCidr',
  ],
  [{ cni: { ipMode: 'ipv6' } }, 'refused', 'cni.ipMode'],
  [{ kubernetesVersion: '1.34' }, 'refused', 'kubernetesVersion'],
  [{ kubernetesVersion: '1.37' }, 'refused', 'kubernetesVersion'],
  [{ nodeGroups: { m: group } }, 'remove-nodes', 'nodeGroups.s'],
])('%j is %s at %s, with a safe route', (fields, kind, path) => {
  const from = { ...before, ...blocks('10.0.0.0/16', '10.1.0.0/16') };
  expect(changes({ ...from, ...fields }, from)).toContainEqual(
    expect.objectContaining({ kind, path, fix: expect.any(String) }),
  );
});

test('an upgrade is refused while nodes are three versions behind', () => {
  const held = withGroup(before, 'm', { kubernetesVersion: '1.32' });
  const after = withGroup({ ...held, kubernetesVersion: '1.36' }, 'm', { kubernetesVersion: '1.33' });
  expect(changes(after, held)[0]).toMatchObject({ kind: 'refused', message: expect.stringContaining('nodes of m') });
});

test('a memory limit is named in the unit of the spec', () => {
  const limited = (memory: string) =>
    specOf({ k: { kind: 'karpenter', instanceTypes: ['m5.large'], limits: { memory } } }, { cni: STOCK });
  expect(changes(limited('20000Mi'), limited('800Gi'))[0]!.message).toContain('from memory 800Gi to memory 20000Mi');
});

test('new warm targets restart aws-node', () => {
  expect(changes({ ...before, cni: { warmEniTarget: 2 } })).toMatchObject([
    { kind: 'restart-aws-node', message: expect.stringContaining('WARM_ENI_TARGET from 1 to 2') },
  ]);
});

test('a new block says that it can take an hour to be reached', () => {
  const after = { ...before, network: { cidrs: ['10.0.0.0/16', '10.1.0.0/16'] } };
  expect(changes(after).map(({ kind, message }) => `${kind} ${message}`)).toEqual([
    expect.stringMatching(/^add .*10\.1\.0\.0\/16.*an hour/),
    expect.stringMatching(/^add Adds 3 subnets/),
  ]);
});

test('subnet ids that are tokens are no change, whatever their numbers', () => {
  const on = (id: string) =>
    specOf({ m: group }, { zones: [ZONES[0]], network: { subnets: [{ zone: ZONES[0], id }] } });
  expect(changes(on('${TfToken[TOKEN.1]}'), on('${TfToken[TOKEN.2]}'))).toEqual([]);
  expect(changes(on('subnet-1'), on('subnet-2'))).toMatchObject([{ kind: 'refused' }]);
});

test('`efa` gives a managed group other launch templates, which replaces it', () => {
  const plain = specOf(
    { gpu: { instanceTypes: ['p4d.24xlarge'], maxNodes: 6, maxPods: 50 } },
    { cni: STOCK, acknowledge: ['gpu-device-plugin'] },
  );
  const withEfa = withGroup(plain, 'gpu', { efa: true });
  for (const [from, to] of [
    [plain, withEfa],
    [withEfa, plain],
  ]) {
    expect(changes(to, from)).toMatchObject([{ kind: 'replace-group', path: 'nodeGroups.gpu.efa' }]);
  }
});

test("Windows replaces a Karpenter group's role, even where its NodePool keeps its name", () => {
  const linux = { ...before, cni: { ipMode: 'prefix' } };
  expect(changes(withGroup(linux, 'k', { os: 'windows' }), linux).filter(({ path }) => path !== 'cni')).toMatchObject([
    { kind: 'remove-nodes', path: 'nodeGroups.k.os', fix: expect.stringContaining('new name') },
  ]);
});

test('taking a zone from a Karpenter group is marked by name, and giving it one is not', () => {
  const fewer = withGroup(before, 'k', { zones: ZONES.slice(0, 2) });
  expect(changes(fewer)[0]).toMatchObject({
    kind: 'remove-nodes',
    path: 'nodeGroups.k.zones',
    message: expect.stringContaining('us-east-1c'),
  });
  expect(changes(before, fewer)).toMatchObject([{ kind: 'in-place' }]);
});

test('subnets set apart for the control plane move it there', () => {
  const two = ZONES.slice(0, 2);
  const nodes = two.map((zone, index) => ({ zone, id: `subnet-n${index}` }));
  const on = (role?: string) => {
    const more = role ? two.map((zone, index) => ({ zone, id: `subnet-c${index}`, role })) : [];
    return specOf({ m: group }, { cni: STOCK, zones: two, network: { subnets: [...nodes, ...more] } });
  };
  expect(changes(on('control-plane'), on())).toMatchObject([
    { kind: 'in-place', message: expect.stringMatching(/control plane.*to subnet-c0.*c1/) },
    { kind: 'add' },
  ]);
  expect(changes(on('node'), on())).toMatchObject([{ kind: 'add' }]);
});
