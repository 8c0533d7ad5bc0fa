import type { GpuDeviceInfo, InstanceTypeInfo } from '@aws-sdk/client-ec2';
import { safeParse } from 'valibot';
import { bundledCatalog } from '../../catalog/lookup';
import { type Accelerator, ARCHITECTURES, type InstanceTypeFacts, type InstanceTypeTable } from '../../catalog/types';
import { messageOf } from '../../files/errors';
import { catalogSchema } from '../../plan/internal';
import { isSame } from '../../plan/spec/lock';
import { sum } from '../../plan/util/arithmetic';

/** One odd type must not block the rest. Left out, it stays unknown, and no fact of it is guessed. */
export function factsByName(types: readonly InstanceTypeInfo[], warn: (warning: string) => void): InstanceTypeTable {
  const table = new Map<string, InstanceTypeFacts>();
  for (const type of types) {
    const name = type.InstanceType ?? '';
    try {
      const facts = factsFromDescription(type);
      const { issues } = safeParse(catalogSchema, { ...bundledCatalog, instanceTypes: { [name]: facts } });
      if (issues) throw new Error(`Its name or facts are not valid: ${issues[0].received}.`);
      if (!table.has(name)) table.set(name, facts);
      if (!isSame(table.get(name), facts)) warn(`${name} differs in a later entry, which is ignored.`);
    } catch (error) {
      warn(`Left out ${name}. ${messageOf(error)}`);
    }
  }
  return Object.fromEntries(table);
}

/** Throws where a fact is missing: a default would be a guess. */
export function factsFromDescription(info: InstanceTypeInfo): InstanceTypeFacts {
  const missing = (field: string): never => {
    throw new Error(`${info.InstanceType ?? 'An instance type'} has no usable ${field}.`);
  };
  const count = (value: number | undefined, field: string): number =>
    value !== undefined && Number.isInteger(value) && value > 0 ? value : missing(field);

  const network = info.NetworkInfo ?? missing('NetworkInfo');
  const cards = network.NetworkCards ?? [];
  const card = cards.find((each) => each.NetworkCardIndex === (network.DefaultNetworkCardIndex ?? 0));
  const hypervisor = (['nitro', 'xen'] as const).find((name) => name === info.Hypervisor);
  const accelerator = acceleratorOf(info);
  const timeout = network.ConnectionTrackingConfiguration?.DefaultTcpEstablishedTimeout;
  return {
    enis: count(card?.MaximumNetworkInterfaces, 'NetworkInfo.NetworkCards entry for its default card'),
    addressesPerEni: count(network.Ipv4AddressesPerInterface, 'NetworkInfo.Ipv4AddressesPerInterface'),
    vcpus: count(info.VCpuInfo?.DefaultVCpus, 'VCpuInfo.DefaultVCpus'),
    memoryMiB: count(info.MemoryInfo?.SizeInMiB, 'MemoryInfo.SizeInMiB'),
    architecture:
      ARCHITECTURES.find((name) => info.ProcessorInfo?.SupportedArchitectures?.includes(name)) ??
      missing('ProcessorInfo.SupportedArchitectures'),
    hypervisor: hypervisor ?? (info.BareMetal ? 'none' : missing('Hypervisor')),
    ...(info.BareMetal && { metal: true }),
    ...(info.BurstablePerformanceSupported && { burstable: true }),
    ...(info.HibernationSupported && { hibernation: true }),
    ...(cards.length > 1 && { networkCards: cards.length }),
    ...(accelerator && { accelerator }),
    ...(timeout !== undefined && { defaultTcpTimeoutSeconds: timeout }),
    ...optionalFeaturesOf(info),
  };
}

/** Each is left out where it has its default, which keeps the table small. */
function optionalFeaturesOf(info: InstanceTypeInfo): Partial<InstanceTypeFacts> {
  const { InstanceStorageInfo: disks, NetworkInfo: network, SupportedUsageClasses: usageClasses } = info;
  // The EKS AMIs set up NVMe disks only.
  const instanceStoreGB = disks?.NvmeSupport === 'unsupported' ? undefined : disks?.TotalSizeInGB;
  const efaInterfaces = network?.EfaInfo?.MaximumEfaInterfaces;
  const enisPerCard = (network?.NetworkCards ?? [])
    .toSorted((a, b) => (a.NetworkCardIndex ?? 0) - (b.NetworkCardIndex ?? 0))
    .map((card) => card.MaximumNetworkInterfaces ?? 0);
  return {
    ...(instanceStoreGB && { instanceStoreGB }),
    ...(efaInterfaces && { efaInterfaces }),
    ...(enisPerCard.length > 1 && { enisPerCard }),
    ...(info.PlacementGroupInfo?.SupportedStrategies?.includes('cluster') === false && { clusterPlacement: false }),
    ...(usageClasses?.includes('spot') === false && { spot: false }),
    ...(usageClasses?.includes('capacity-block') && { capacityBlock: true }),
  };
}

function acceleratorOf(info: InstanceTypeInfo): Accelerator | undefined {
  const neuron = info.NeuronInfo?.NeuronDevices ?? [];
  if (neuron.length > 0) {
    const cores = sum(neuron, ({ Count = 0, CoreInfo }) => Count * (CoreInfo?.Count ?? 0));
    return { kind: 'neuron', count: sum(neuron, ({ Count = 0 }) => Count), ...(cores > 0 && { cores }) };
  }
  const devices: GpuDeviceInfo[] = info.GpuInfo?.Gpus ?? info.InferenceAcceleratorInfo?.Accelerators ?? [];
  if (devices.length === 0) return undefined;
  const maker = devices[0]?.Manufacturer?.toLowerCase();
  const count = sum(devices, ({ Count = 0 }) => Count);
  const logicalCount = sum(devices, ({ Count = 0, LogicalGpuCount = Count }) => LogicalGpuCount);
  return {
    kind: maker === 'nvidia' || maker === 'amd' ? maker : 'other',
    count,
    ...(logicalCount !== count && { logicalCount }),
  };
}
