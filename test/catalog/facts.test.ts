import { factsFromDescription } from '../../lib/cli/catalog/convert';
import { bundledCatalog, findInstanceType } from '../../lib/catalog/lookup';

describe('the bundled table', () => {
  test.each([
    ['m5d.large', { instanceStoreGB: 75 }],
    ['g6f.xlarge', { accelerator: { kind: 'nvidia', count: 0, logicalCount: 1 } }],
    ['trn1.32xlarge', { accelerator: { kind: 'neuron', count: 16, cores: 32 } }],
    ['p4d.24xlarge', { efaInterfaces: 4, enisPerCard: [15, 15, 15, 15], capacityBlock: true }],
    ['p5.48xlarge', { efaInterfaces: 32, enisPerCard: Array(32).fill(2) }],
    ['hpc6id.32xlarge', { spot: false }],
    ['t3.large', { clusterPlacement: false }],
  ])('%s', (name, facts) => {
    expect(findInstanceType(name)).toMatchObject(facts);
  });

  test('disks that are not NVMe do not count', () => {
    expect(findInstanceType('c3.large')).not.toHaveProperty('instanceStoreGB');
  });
});

test('cards are listed by index, in whatever order EC2 gives them', () => {
  const facts = factsFromDescription({
    Hypervisor: 'nitro',
    VCpuInfo: { DefaultVCpus: 2 },
    MemoryInfo: { SizeInMiB: 1024 },
    ProcessorInfo: { SupportedArchitectures: ['arm64'] },
    NetworkInfo: {
      Ipv4AddressesPerInterface: 10,
      NetworkCards: [
        { NetworkCardIndex: 1, MaximumNetworkInterfaces: 2 },
        { NetworkCardIndex: 0, MaximumNetworkInterfaces: 4 },
      ],
    },
  });
  expect(facts).toMatchObject({ enis: 4, enisPerCard: [4, 2] });
});

test("a catalog of release 0.1.0 keeps its own facts, and takes the bundled table's for those it could not hold", () => {
  const old = {
    enis: 9,
    addressesPerEni: 15,
    vcpus: 4,
    memoryMiB: 16384,
    architecture: 'x86_64',
    hypervisor: 'nitro',
    accelerator: { kind: 'nvidia', count: 0 },
  } as const;
  const catalog = { ...bundledCatalog, instanceTypes: { 'g6f.xlarge': old } };
  expect(findInstanceType('g6f.xlarge', { catalog })).toEqual({
    ...old,
    instanceStoreGB: 100,
    accelerator: { kind: 'nvidia', count: 0, logicalCount: 1 },
  });
});
