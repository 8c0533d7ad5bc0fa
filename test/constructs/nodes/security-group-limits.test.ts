import { build, SPEC, warningsOf } from '../support';

// The VPC quota for one ENI is 5, and 16 at most.
describe.each(['managed', 'self-managed', 'karpenter'] as const)('a %s group', (kind) => {
  const warnings = (efa: boolean, length: number) => {
    const { stack } = build({
      nodeGroups: { ...SPEC.nodeGroups, train: { kind, efa, instanceTypes: ['p5.48xlarge'], maxNodes: 4 } },
      acknowledge: ['gpu-device-plugin'],
      nodeOptions: { train: { securityGroupIds: Array.from({ length }, (_, index) => `sg-${index}`) } },
    });
    return warningsOf(stack, 'securityGroupIds');
  };

  test.each([
    [false, 4],
    [true, 3],
  ])('with efa: %s has room for %i security groups, and is warned once of one more', (efa, room) => {
    expect(warnings(efa, room)).toEqual([]);
    expect(warnings(efa, room + 1)).toEqual([expect.stringMatching(/"train".*has 6 security groups.*quota of 5/)]);
  });

  test("is refused when EFA's group is the seventeenth", () => {
    expect(warnings(true, 14)).toEqual([expect.stringContaining('is 16 or more')]);
    expect(() => warnings(true, 15)).toThrow(/securityGroupIds: .*EFA's, each ENI has 17 .*16 at most/);
  });
});
