import { planGroup } from '../../support/specs';
import { build, SPEC, warningsOf } from '../support';

const ZONE = { zones: ['us-east-1a'] };
const training = (group: object = {}, options: object = {}) =>
  build({
    nodeGroups: { ...SPEC.nodeGroups, train: { instanceTypes: ['p5.48xlarge'], maxNodes: 4, efa: true, ...group } },
    nodeOptions: { train: options },
    acknowledge: ['gpu-device-plugin'],
  }).tf;
type Terraform = ReturnType<typeof training>;
const isTraining = ({ name, node_group_name }: any) => String(name ?? node_group_name).includes('train');
const templatesOf = (tf: Terraform) => tf.all('aws_launch_template').filter(isTraining);
const localOf = (tf: Terraform, name: RegExp): any =>
  Object.entries(tf.json.locals).find(([key]) => name.test(key))![1];

describe.each(['managed', 'self-managed'])('a %s EFA group', (kind) => {
  const tf = training({ kind });

  test('has a primary ENI with the timeouts, and an efa-only ENI without them on each of 32 cards', () => {
    const [primary, ...efas] = templatesOf(tf)[0].network_interfaces;
    expect(primary.connection_tracking_specification).toBeDefined();
    expect(efas.map((eni: any) => [eni.network_card_index, eni.device_index])).toEqual(
      Array.from({ length: 32 }, (_, card) => [card, card === 0 ? 1 : 0]),
    );
    for (const eni of efas) {
      expect(eni).toMatchObject({ interface_type: 'efa-only', security_groups: primary.security_groups });
      expect(eni.connection_tracking_specification).toBeUndefined();
    }
  });

  test('has one security group that admits itself both ways, and a placement group for each zone', () => {
    const templates = templatesOf(tf);
    const group = tf.target(templates[0].network_interfaces[1].security_groups[1]);
    expect(group).toBe(tf.one('aws_security_group'));
    for (const rules of [group.ingress, group.egress]) expect(rules).toMatchObject([{ protocol: '-1', self: true }]);
    expect(templates.map(({ placement }) => tf.target(placement.group_name))).toMatchObject(
      SPEC.zones.map((zone) => ({ strategy: 'cluster', name: expect.stringContaining(zone) })),
    );
  });

  test('tells Cluster Autoscaler of its EFAs and huge pages', () => {
    const text = JSON.stringify([tf.all('aws_autoscaling_group_tag'), tf.all('aws_autoscaling_group')]);
    expect(text).toMatch(/resources\/vpc\.amazonaws\.com\/efa",("propagate_at_launch":false,)?"value":"32"/);
    expect(text).toMatch(/resources\/hugepages-2Mi",("propagate_at_launch":false,)?"value":"42242Mi"/);
  });
});

// As `kubectl describe node` shows them on real nodes: 42242Mi on a p5.48xlarge, and 21122Mi on a p4d.24xlarge.
test("the huge pages follow the type's vCPUs, and come off its memory", () => {
  const group = { instanceTypes: ['p4d.24xlarge'], maxPods: 50 };
  const tags = JSON.stringify(training(group).all('aws_autoscaling_group_tag'));
  expect(tags).toContain('hugepages-2Mi","value":"21122Mi"');
  const memory = (efa: boolean) => planGroup('p4d.24xlarge', { ...group, efa }).nodeGroups.g!.allocatable.memoryMiB;
  expect(memory(false) - memory(true)).toBe(21122);
});

test("a Karpenter EFA group's classes have the ENIs, the security group and their zone's placement group", () => {
  const tf = training({ kind: 'karpenter' });
  const planned = JSON.parse(tf.one('helm_release', isTraining).values[0]).pools;
  const settings = localOf(tf, /train_Settings/).pools;
  for (const zone of SPEC.zones) {
    const name = `train-pods51-${zone}`;
    expect(planned[name].nodeClass.spec.networkInterfaces).toHaveLength(33);
    const { placementGroupSelector, securityGroupSelectorTerms } = settings[name].nodeClass.spec;
    expect(tf.target(placementGroupSelector.name).name).toContain(zone);
    expect(tf.target(securityGroupSelectorTerms[1].id)).toBe(tf.one('aws_security_group'));
  }
});

describe('reserved capacity', () => {
  const capacityReservation = { id: 'cr-0123' };
  const target = { capacity_reservation_target: { capacity_reservation_id: 'cr-0123' } };

  test('is the target of the launch template, which then joins no placement group', () => {
    const tf = training(ZONE, { capacityReservation });
    expect(templatesOf(tf)[0].capacity_reservation_specification).toEqual(target);
    expect(templatesOf(tf)[0].instance_market_options).toBeUndefined();
    expect(tf.all('aws_placement_group')).toEqual([]);
  });

  test("as a Capacity Block moves a managed group's type into its template", () => {
    const tf = training(ZONE, { capacityReservation: { ...capacityReservation, capacityBlock: true } });
    const market = { instance_market_options: { market_type: 'capacity-block' }, instance_type: 'p5.48xlarge' };
    expect(templatesOf(tf)[0]).toMatchObject({ ...market, capacity_reservation_specification: target });
    const group = tf.one('aws_eks_node_group', (each) => each.capacity_type === 'CAPACITY_BLOCK');
    expect(group.instance_types).toBeUndefined();
  });

  test('is emptied a batch at a time by a roll, since a full one launches nothing', () => {
    const group = { ...ZONE, kind: 'self-managed', rollingUpdate: true, maxNodes: 4 };
    const { preferences } = training(group, { capacityReservation }).one('aws_autoscaling_group').instance_refresh;
    expect(preferences).toMatchObject({ min_healthy_percentage: 75, max_healthy_percentage: 100 });
  });

  test('comes with a warning for a managed group, which EKS rolls only by launching first', () => {
    const nodeGroups = { ...SPEC.nodeGroups, held: { instanceTypes: ['m5.large'], maxNodes: 4, ...ZONE } };
    const { stack } = build({ nodeGroups, nodeOptions: { held: { capacityReservation } } });
    expect(warningsOf(stack, 'cannot roll a full reservation')).toHaveLength(1);
  });

  test('is all that a Karpenter group launches', () => {
    const tf = training({ ...ZONE, kind: 'karpenter' }, { capacityReservation });
    const [pool] = Object.values<any>(JSON.parse(tf.one('helm_release', isTraining).values[0]).pools);
    const requirement = { key: 'karpenter.sh/capacity-type', operator: 'In', values: ['reserved'] };
    expect(pool.nodePool.spec.template.spec.requirements).toContainEqual(requirement);
    const [settings] = Object.values<any>(localOf(tf, /train_Settings/).pools);
    expect(settings.nodeClass.spec.capacityReservationSelectorTerms).toEqual([{ id: 'cr-0123' }]);
  });

  test.each([
    [{}, false, /in one zone, and the group has 2/],
    [{ ...ZONE, capacityType: 'spot' }, false, /Spot instances use no reservation/],
    [{ ...ZONE, minNodes: 1 }, true, /before a Capacity Block starts/],
    [{ ...ZONE, instanceTypes: ['c5n.18xlarge'] }, true, /no Capacity Blocks for c5n.18xlarge/],
  ])('is refused for a group with %j', (group, capacityBlock, message) => {
    expect(() => training(group, { capacityReservation: { ...capacityReservation, capacityBlock } })).toThrow(message);
  });
});
