import { cli } from '../support';

const json = async (args: string, stdin?: string) =>
  JSON.parse((await cli([...args.split(' '), '--json'], { stdin })).stdout);

describe('node', () => {
  test.each([
    ['M5.Large --pods 4', { maxPods: 29, kubeReservedMemoryMiB: 574, footprint: { subnetAddresses: 20 } }],
    ['m5.4xlarge', { networkMaxPods: 234, maxPods: 110, pods: 108, footprint: { enis: 4, poolAddresses: 116 } }],
    ['x2iedn.4xlarge --pods 204', { networkMaxPods: 234, maxPods: 206, pods: 204 }],
    ['m5.4xlarge --max-pods 234', { kubeReservedMemoryMiB: 2829, footprint: { poolAddresses: 232 } }],
    ['m5.large --ip-mode prefix', { networkMaxPods: 434, maxPods: 110, footprint: { prefixes: 7 } }],
    ['m6i.large --pod-security-groups --custom-networking', { maxPods: 11 }],
    ['m5.large --max-eni 2', { maxPods: 20 }],
    ['m5.large --os windows', { maxPods: 9 }],
    ['m5.large --pods 10 --warm-ip-target 2 --minimum-ip-target 10', { footprint: { enis: 2, poolAddresses: 12 } }],
  ])('%s', async (args, expected) => {
    expect(await json(`node ${args}`)).toMatchObject([expected]);
  });

  test('names the types on which --pods needs more than the default max-pods, and no others', async () => {
    const words = async (args: string) => (await cli(['node', ...args.split(' ')])).stdout.replace(/\s+/g, ' ');
    // The default is 110 below 30 vCPUs and 250 from there, and two pods use the node's own IP.
    const both = await words('m5.4xlarge m5.24xlarge --pods 204');
    expect(both).toContain('On m5.4xlarge, that many pods need max-pods 206, above the default.');
    expect(both).not.toContain('On m5.24xlarge');
    expect(await words('m5.large --pods 3')).not.toContain('above the default');
  });

  test('prints a row a type', async () => {
    const { stdout } = await cli(['node', 'm5.large', 'p4d.24xlarge']);
    expect(stdout).toMatch(/m5\.large +29 +29 +574 +27 +3 +27 +30\n +p4d\.24xlarge +250 +737 +3,005 /);
  });

  test.each([
    ['m5.larg c5.larg', /"m5.large".*--catalog.*\n.*"c5.large"/],
    ['m5.large --pods 28', /--pods: .*at most 27/],
    ['x2iedn.4xlarge --pods 204 --max-pods 110', /at most 108, or up to --max-pods 234/],
    ['m5.large --max-pods 110', /--max-pods: .*at most 29/],
    ['m5.large --pods many', /plain number/],
    ['m5.large --cni-version new', /--cni-version: /],
    ['m4.large --ip-mode ipv6', /Xen/],
  ])('refuses %s', async (args, message) => {
    expect(await cli(['node', ...args.split(' ')])).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  });
});
