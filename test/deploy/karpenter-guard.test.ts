import { RunInstancesCommand } from '@aws-sdk/client-ec2';
import { seedVpc, useRig, type RigApp } from './rig';
import { guardSays } from './support/guard';

// The group's limit of 200 vCPUs is taken up by 100 m5.large. Full, they hold 3,000 of a /20's 4,091 IPs.
const rig = useRig();
const LAYOUT = [
  { zone: 'us-east-1a', cidr: '10.9.0.0/20' },
  { zone: 'us-east-1b', cidr: '10.9.16.0/20' },
];
let app: RigApp;
let subnetIds: string[];

function use(size: object) {
  app.env.SPEC = JSON.stringify({
    name: 'elastic',
    kubernetesVersion: '1.36',
    zones: LAYOUT.map(({ zone }) => zone),
    network: { subnets: LAYOUT.map((subnet, at) => ({ ...subnet, id: subnetIds[at] })) },
    cni: { warmEniTarget: 1 },
    nodeGroups: { work: { kind: 'karpenter', instanceTypes: ['m5.large', 'm5.xlarge', 'm5.4xlarge'], ...size } },
  });
  return app;
}

beforeAll(async () => {
  ({ subnetIds } = await seedVpc(rig, '10.9.0.0/16', LAYOUT));
  app = rig.app({ main: 'test/deploy/karpenter/edited.ts' });
  await use({ limits: { cpu: 200 } }).synth();
  await app.init();
  const guard = '-target=module.EksHeadroomGuard-elastic-us-east-1';
  await app.terraform(['apply', '-auto-approve', '-input=false', '-no-color', guard]);
  const Tags = [
    { Key: 'kubernetes.io/cluster/elastic', Value: 'owned' },
    { Key: 'karpenter.sh/nodepool', Value: 'work-main' },
  ];
  await rig.ec2().send(
    new RunInstancesCommand({
      ...{ ImageId: 'ami-12345678', InstanceType: 'm5.large', MinCount: 100, MaxCount: 100, SubnetId: subnetIds[0] },
      TagSpecifications: [{ ResourceType: 'instance', Tags }],
    }),
  );
});

test('a lower limit passes, since Karpenter removes no node for it', async () => {
  expect((await guardSays(use({ limits: { cpu: 100 } }))).names).toEqual([]);
});

test('a higher limit with fewer pods a node stops the plan while the old nodes could fill the subnet', async () => {
  const { names, text } = await guardSays(use({ limits: { cpu: 400 }, kubelet: { podsPerCore: 4 } }));
  expect(names).toContain('overfill 10.9.0.0/20');
  // The plan counts one ENI of 10 IPs for each of them, and they can hold three.
  expect(text).toContain('The 100 node(s) of work that run there now can take 2000 more');
});

test('a move to maxNodes stops the plan, and has a safe route', async () => {
  const { names, text } = await guardSays(use({ maxNodes: 15 }));
  expect(names).toEqual(['remove Karpenter nodes']);
  expect(text).toMatch(/between maxNodes and limits.*Add the new group under another name/);
});
