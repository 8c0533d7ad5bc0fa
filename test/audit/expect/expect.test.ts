import { auditSnapshot } from '../../../lib/audit';
import { planCluster } from '../../../lib/plan';
import { errors, Live, withCode } from '../fixtures';

const TIMEOUTS = { tcpEstablishedSeconds: 3600, udpStreamSeconds: 180, udpSeconds: 30 };
const plan = planCluster({
  name: 'prod',
  kubernetesVersion: '1.35',
  zones: ['us-east-1a'],
  network: { subnets: [{ zone: 'us-east-1a', cidr: '10.0.0.0/20' }] },
  cni: { warmIpTarget: 2, minimumIpTarget: 12 },
  conntrack: { tcpEstablishedSeconds: 3600 },
  nodeGroups: { web: { instanceTypes: ['m5.large'], minNodes: 1, maxNodes: 4 } },
});

/** As deployed: one m5.large whose 12 pod IPs lie on two ENIs. */
function deployed() {
  const tags = { 'eks-headroom/group': 'web', 'eks-headroom/subnet.node-us-east-1a': 'zone=us-east-1a role=node' };
  const env = { WARM_IP_TARGET: '2', MINIMUM_IP_TARGET: '12', WARM_ENI_TARGET: '1', IP_COOLDOWN_PERIOD: '30' };
  const { snapshot } = new Live(20, { name: 'prod-web-a', tags }, env).node('m5.large', 29, [10, 4], { addressed: 5 });
  for (const eni of snapshot.enis!) eni.timeouts = TIMEOUTS;
  return snapshot;
}

type Edit = (snapshot: any) => unknown;

function audit(edit: Edit = () => {}) {
  const snapshot = deployed();
  edit(snapshot);
  return auditSnapshot(snapshot, { expect: plan });
}

test('a cluster as it was deployed is the same in every respect', () => {
  const result = audit();
  expect(errors(result)).toEqual([]);
  expect(result.expectations!.map(({ subject, status }) => [subject, status])).toEqual(
    [
      ...['aws-node', 'subnets', 'web: limits', 'web: max-pods', 'web: IPs on a node'],
      ...['web: timeouts on primary ENIs', 'web: timeouts on secondary ENIs', 'other groups'],
    ].map((subject) => [subject, 'same']),
  );
});

test.each<[string, Edit, RegExp]>([
  ['aws-node', (it) => (it.cni.env.WARM_IP_TARGET = '5'), /warmIpTarget=2.*has .*warmIpTarget=5/],
  ['subnets', (it) => (it.subnets[0].cidr = '10.0.0.0/21'), /no 10\.0\.0\.0\/20 in us-east-1a/],
  ['web: limits', (it) => (it.groups[0].maxNodes = 9), /1 to 4 nodes.*1 to 9 nodes/],
  ['web: limits', (it) => (it.groups[0].tags = { 'eks-headroom/group': 'web' }), /no such group in us-east-1a/],
  ['web: max-pods', (it) => (it.nodes[0].maxPods = 17), /gives 29.*17 on 1 node \(node-i-0\)/],
  ['web: IPs on a node', (it) => (it.enis[1].addresses = ['10.0.1.1']), /13 to 30.*has 11 on 1 node/],
  ['web: timeouts on primary ENIs', (it) => delete it.enis[0].timeouts, /TCP 3600.*TCP 432000/],
  ['web: timeouts on secondary ENIs', (it) => delete it.enis[1].timeouts, /TCP 3600.*TCP 432000/],
  ['web: nodes', (it) => (it.nodes = []), /at least 1.*none/],
  ['other groups', (it) => it.groups.push({ ...it.groups[0], source: 'stray', tags: {}, instances: [] }), /stray/],
])('drift in "%s" is one error', (path, edit, message) => {
  expect(withCode(audit(edit), 'differs-from-spec')).toMatchObject([{ path, message: expect.stringMatching(message) }]);
});

test.each(['cni', 'nodes', 'enis'])('a snapshot without its %s confirms nothing about them', (part) => {
  const result = audit((it) => Reflect.deleteProperty(it, part));
  expect(errors(result)).toContain('not-checked');
  expect(result.expectations!.map(({ status }) => status)).toContain('unread');
});

describe('under cni.perGroup', () => {
  const targets = { warmIpTarget: 3, minimumIpTarget: 6 };
  const perGroup = planCluster({
    name: 'prod',
    kubernetesVersion: '1.35',
    zones: ['us-east-1a'],
    network: { subnets: [{ zone: 'us-east-1a', cidr: '10.0.0.0/20' }] },
    cni: { perGroup: true },
    conntrack: false,
    nodeGroups: { web: { instanceTypes: ['m5.large'], minNodes: 1, maxNodes: 4, ...targets } },
  });
  const tags = { 'eks-headroom/group': 'web', 'eks-headroom/subnet.node-us-east-1a': 'zone=us-east-1a role=node' };
  // With 3 pods, the pair holds 6 IPs beside the node's own. AWS's defaults hold two whole ENIs.
  const differences = (group: object, env: Record<string, string>, enis: number[]) => {
    const { snapshot } = new Live(20, { tags, ...group }, env).node('m5.large', 29, enis, { addressed: 3 });
    const result = auditSnapshot(snapshot, { expect: perGroup });
    return withCode(result, 'differs-from-spec').map(({ path }) => path);
  };

  test.each<[string, object, Record<string, string>, number[], string[]]>([
    ['a node on its own targets is as planned', { targets }, {}, [7], []],
    ["a node on AWS's defaults is named", { targets }, {}, [10, 10], ['web: targets in use']],
    ['user data without the targets is named', {}, {}, [7], ['web: own targets']],
    ['a 0 on the DaemonSet is named', { targets }, { WARM_IP_TARGET: '0' }, [7], ['web: own targets']],
    ['so is an empty value', { targets }, { MINIMUM_IP_TARGET: '' }, [7], ['web: own targets']],
  ])('%s', (_, group, env, enis, expected) => expect(differences(group, env, enis)).toEqual(expected));
});

test('a NodePool with limits is compared by them, and each of its nodes by its own type', () => {
  const pooled = planCluster({
    name: 'prod',
    kubernetesVersion: '1.35',
    zones: ['us-east-1a'],
    network: { subnets: [{ zone: 'us-east-1a', cidr: '10.0.0.0/20' }] },
    nodeGroups: { web: { kind: 'karpenter', instanceTypes: ['m5.large', 'm5.xlarge'], limits: { cpu: 40 } } },
  });
  const statuses = (maxVcpus: number, maxPods: number) => {
    const pool = { name: 'web-main', kind: 'karpenter' as const, maxNodes: undefined, maxVcpus };
    const live = new Live(20, { ...pool, tags: { 'eks-headroom/group': 'web' } });
    const { snapshot } = live.node('m5.large', maxPods, [10], {}).node('m5.xlarge', 58, [15], {});
    const { expectations } = auditSnapshot(snapshot, { expect: pooled });
    return expectations!.filter(({ subject }) => /limits|max-pods/.test(subject)).map(({ status }) => status);
  };
  expect(statuses(40, 29)).toEqual(['same', 'same']);
  expect(statuses(80, 58)).toEqual(['differs', 'differs']);
});
