import { TerraformVariable } from 'cdktf';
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
