import { TerraformVariable } from 'cdktf';
import { warningsOf } from '../support';
import { build, local, type Props, release, system, workers } from './support';

const withOptions = (options: object): Props => ({ groupOptions: { workers: options } });
const poolsOf = (json: any): any[] => Object.values(local(json, release(json, 'eks-headroom-workers').values[0]).pools);
const inTemplate = (spec: object) => ({ nodePool: { template: { spec } } });

test('further fields reach every NodePool and class, beside ours', () => {
  const startupTaints = [{ key: 'example.com/agent', effect: 'NoSchedule' }];
  const quietHours = { nodes: '0', schedule: '0 9 * * mon-fri', duration: '8h' };
  const requirement = { key: 'karpenter.k8s.aws/instance-family', operator: 'Exists', minValues: 2 };
  const options = {
    nodePool: {
      weight: 50,
      limits: { 'nvidia.com/gpu': 4 },
      disruption: { budgets: [quietHours] },
      template: { spec: { startupTaints, expireAfter: '720h', requirements: [requirement] } },
    },
    nodeClass: { detailedMonitoring: true, kubelet: { imageGCHighThresholdPercent: 70 }, ofLaterVersion: '${text}' },
  };
  const nodeGroups = { system, workers: { ...workers, instanceTypes: ['m5.large', 'm5.xlarge'] } };
  const [small, large] = poolsOf(build({ nodeGroups }, withOptions(options)).synth());
  expect(small.nodePool.spec).toMatchObject({
    weight: 51,
    limits: { nodes: '5', pods: '145', 'nvidia.com/gpu': 4 },
    disruption: { consolidateAfter: '60s', budgets: [{ nodes: '10%' }, { nodes: '1' }, quietHours] },
    template: { spec: { startupTaints, expireAfter: '720h' } },
  });
  expect(large.nodePool.spec.weight).toBe(50);
  expect(large.nodePool.spec.template.spec.requirements.slice(3)).toMatchObject([{ values: ['linux'] }, requirement]);
  expect(large.nodeClass.spec).toMatchObject({
    detailedMonitoring: true,
    kubelet: { maxPods: 58, imageGCHighThresholdPercent: 70 },
    ofLaterVersion: '$${text}',
  });
});

test('a value may be a token', () => {
  const { synth } = build({}, (stack) =>
    withOptions(inTemplate({ expireAfter: new TerraformVariable(stack, 'life', {}).stringValue })),
  );
  expect(poolsOf(synth())[0].nodePool.spec.template.spec.expireAfter).toBe('${var.life}');
});

test('expiry is warned of where the subnets cannot hold every node and its replacement', () => {
  const warnings = (maxNodes: number, expireAfter: string) => {
    const nodeGroups = { system, workers: { ...workers, maxNodes } };
    return warningsOf(build({ nodeGroups }, withOptions(inTemplate({ expireAfter }))).stack, 'expireAfter').length;
  };
  // A /18 holds 545 nodes of 30 IPs.
  expect([warnings(300, '720h'), warnings(250, '720h'), warnings(300, 'Never')]).toEqual([1, 0, 0]);
});

test("the controller's values cannot lower the reservedENIs that a class relies on", () => {
  const nodeGroups = { system, workers: { ...workers, maxNodes: undefined, limits: { cpu: 20 } } };
  const values = { settings: { reservedENIs: '0' } };
  expect(() => build({ nodeGroups, cni: { podSecurityGroups: true } }, { controller: { values } })).toThrow(
    /reservedENIs: With 0, the nodes of group "workers"/,
  );
});

const cyclic: any = {};
cyclic.self = cyclic;

test.each([
  [{ nodePool: { limits: { cpu: 1000 } } }, /nodePool\.limits\.cpu: .* set nodeGroups\.workers\.limits\.cpu/],
  [{ nodePool: { replicas: 3 } }, /nodePool\.replicas: The plan decides/],
  [{ nodeClass: { kubelet: { maxPods: 110 } } }, /nodeGroups\.workers\.maxPods/],
  [{ nodeClass: { subnetSelectorTerms: [] } }, /nodeGroups\.workers\.subnets/],
  [{ nodeClass: { userData: '' } }, /Use the option `userData`/],
  [
    inTemplate({ requirements: [{ key: 'karpenter.sh/capacity-type', operator: 'In', values: ['spot'] }] }),
    /requirements\[0\]: .* nodeGroups\.workers\.capacityType/,
  ],
  // Helm deletes a key whose value is null.
  [{ nodeClass: { kubelet: null } }, /nodeClass\.kubelet: null cannot be merged/],
  [{ nodePool: { disruption: { budgets: null } } }, /budgets: .* Give a list/],
  [{ nodePool: { expireAfter: '1h' } }, /Did you mean nodePool\.template\.spec\.expireAfter\?/],
  [inTemplate({ startUpTaint: [] }), /Did you mean nodePool\.template\.spec\.startupTaints\?/],
  [{ nodePool: { spec: {} } }, /directly in nodePool/],
  [{ nodePool: new Map([['weight', 1]]) }, /nodePool: .* Give a plain object/],
  [inTemplate({ startupTaints: [{ timeAdded: new Date() }] }), /\[0\]\.timeAdded: JSON cannot carry a Date/],
  [{ nodePool: { weight: NaN } }, /JSON cannot carry NaN/],
  [{ nodeClass: cyclic }, /contains itself/],
])('%#: a field that cannot work is refused: %p', (options, message) => {
  expect(() => build({}, withOptions(options))).toThrow(message);
});

test("the controller's values must be JSON too", () => {
  const values = { podLabels: new Map(), tolerations: [undefined], affinity: null, replicas: undefined };
  expect(() => build({}, { controller: { values } })).toThrow(
    /2 problems:\n.*values\.podLabels: .* a Map.*\n.*values\.tolerations\[0\]: .* undefined/,
  );
});
