import { CreateAutoScalingGroupCommand } from '@aws-sdk/client-auto-scaling';
import { CreateLaunchTemplateCommand, RunInstancesCommand } from '@aws-sdk/client-ec2';
import { planCluster } from '../../lib/plan';
import { groupKey } from '../../lib/render/guard-input';
import { withGroup } from '../support/lock';
import { seedVpc, useRig, type RigApp } from './rig';
import { guardSays } from './support/guard';

// The guard by itself, beside seeded nodes. A /20 gives each zone a subnet of 1,019 IPs.
const rig = useRig();
const ZONES = ['us-east-1a', 'us-east-1b'];
const ImageId = 'ami-12345678';
let app: RigApp;
let subnetIds: string[];

beforeAll(async () => {
  const subnets = ZONES.map((zone, at) => ({ zone, cidr: `10.0.${4 * at}.0/22` }));
  ({ subnetIds } = await seedVpc(rig, '10.0.0.0/20', subnets));
});

async function deploy(spec: object) {
  app = rig.app({ main: 'test/deploy/support/guard-app.ts', env: { SPEC: JSON.stringify(spec) } });
  await app.deploy();
}

function says(spec: object) {
  app.env.SPEC = JSON.stringify(spec);
  return guardSays(app);
}

describe('Karpenter groups with maxNodes, in a stack with no other group', () => {
  const pool = { kind: 'karpenter', instanceTypes: ['m5.large'], maxPods: 20 };
  const FIRST = {
    ...{ name: 'pools', kubernetesVersion: '1.36', zones: ZONES, network: { cidrs: ['10.0.0.0/20'] } },
    cni: { warmEniTarget: 1 },
    nodeGroups: { work: { ...pool, maxNodes: 23 }, batch: { ...pool, maxNodes: 1 } },
  };

  beforeAll(async () => {
    await deploy(FIRST);
    // `work` is at its limit and is replacing a node. The other NodePool is not this stack's.
    for (const [name, count] of Object.entries({ 'work-pods20': 24, 'other-main': 1 })) {
      const Tags = [
        { Key: 'kubernetes.io/cluster/pools', Value: 'owned' },
        { Key: 'karpenter.sh/nodepool', Value: name },
      ];
      await rig.ec2().send(
        new RunInstancesCommand({
          ...{ ImageId, InstanceType: 'm5.large', MinCount: count, MaxCount: count, SubnetId: subnetIds[0] },
          TagSpecifications: [{ ResourceType: 'instance', Tags }],
        }),
      );
    }
  });

  test('one may grow to fill the subnet while another replaces a node, and another stack runs a NodePool', async () => {
    // 23 and 2 nodes, with 6 and 2 replacements, of 30 IPs each leave 29.
    expect((await says(withGroup(FIRST, 'batch', { maxNodes: 2 }))).names).toEqual([]);
  });

  test('a limit below the running size and a new role stop the plan, with a route that suits Karpenter', async () => {
    app.env.ROLE_ARN = 'arn:aws:iam::123456789012:role/other';
    const { names, text } = await says(withGroup(FIRST, 'work', { maxNodes: 20 })).finally(
      () => delete app.env.ROLE_ARN,
    );
    expect(names).toEqual(['cut off work', 'limit work-pods20 to 20']);
    expect(text).toContain('For the old one, give it a taint');
  });

  test("a switch to custom networking counts the old nodes' pods in the node subnets", async () => {
    const cni = { ...FIRST.cni, customNetworking: true };
    const { names, text } = await says({ ...withGroup(FIRST, 'work', { maxNodes: 300 }), cni });
    // The new nodes take one IP each: 300 and 1, with 60 and 2 replacements. An old one has 3 ENIs of 10 IPs.
    expect(names).toContain('overfill 10.0.0.0/22');
    expect(text).toContain('room for 656 more IPs. The 24 node(s) of work that run there now can take 720 more');
  });
});

describe('a self-managed group under custom networking, sized to survive the loss of a zone', () => {
  const FIRST: any = {
    ...{ name: 'apart', kubernetesVersion: '1.36', zones: ZONES },
    network: { cidrs: ['10.0.0.0/20'], podCidrs: ['100.64.0.0/20'], surviveZoneLoss: true },
    cni: { warmEniTarget: 1, customNetworking: true },
    nodeGroups: { own: { kind: 'self-managed', instanceTypes: ['m5.xlarge'], maxNodes: 10 } },
  };
  const smaller = (maxNodes: number) => withGroup(FIRST, 'own', { instanceTypes: ['m5.large'], maxNodes });

  beforeAll(async () => {
    await deploy(FIRST);
    const plan = planCluster(FIRST);
    const key = groupKey(plan, plan.nodeGroups.own!, plan.nodeGroups.own!.placements[0]!);
    const tags = {
      'k8s.io/cluster-autoscaler/apart': 'owned',
      'eks-headroom/nodes': (await app.outputs()).groups[key].record,
    };
    const LaunchTemplateData = { ImageId, InstanceType: 'm5.xlarge' } as const;
    await rig.ec2().send(new CreateLaunchTemplateCommand({ LaunchTemplateName: 'own', LaunchTemplateData }));
    await rig.autoScaling().send(
      new CreateAutoScalingGroupCommand({
        ...{ AutoScalingGroupName: `own-${key}`, MinSize: 0, MaxSize: 10, DesiredCapacity: 10 },
        LaunchTemplate: { LaunchTemplateName: 'own', Version: '1' },
        VPCZoneIdentifier: subnetIds[0],
        Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })),
      }),
    );
  });

  test('its old nodes count in the pod subnet, and the maxNodes that the message names makes room', async () => {
    // In the pod subnet an m5.xlarge has 3 ENIs of 15 IPs, and an m5.large 2 of 10. Either zone may hold every node.
    const { names, text } = await says(smaller(45));
    expect(names).toEqual(['overfill 100.64.0.0/22']);
    expect(text).toContain('The 10 node(s) of own that run there now can take 250 more');
    // 36 nodes and 2 for an upgrade take 760 IPs, which leaves 259.
    expect(text).toContain('set the maxNodes of own to 36 ');
    expect((await says(smaller(36))).names).toEqual([]);
  });

  test('under maxTotalNodes it names no maxNodes, since a lower one would make no room', async () => {
    const { names, text } = await says({ ...smaller(200), maxTotalNodes: 45 });
    expect(names).toEqual(['overfill 100.64.0.0/22']);
    expect(text).not.toContain('set the maxNodes');
  });

  test('a maxTotalNodes below the running size stops the plan', async () => {
    expect((await says({ ...FIRST, maxTotalNodes: 9 })).names).toEqual(['cap the groups at 9']);
  });
});
