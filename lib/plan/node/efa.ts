import type { InstanceTypeFacts } from '../../catalog/types';
import type { EfaInterface } from '../cluster-plan';

/**
 * The EFA installer's efa-hugepages-reserve.sh sets aside 110 pages of 2 MiB for each vCPU, and one more. The EKS user
 * guide's 5,128 pages for every type do not match real nodes.
 */
export const efaHugePagesMiB = ({ vcpus }: InstanceTypeFacts): number => (110 * vcpus + 1) * 2;

/**
 * The layout that the EC2 user guide advises: an ordinary primary ENI, and one `efa-only` ENI on each card, which on
 * card 0 takes the second slot. A type with fewer EFAs than cards, such as p6-b300, has none on card 0. Where card 0
 * has a single slot, as on hpc6id, the primary ENI is the EFA.
 */
export function efaInterfaces({ efaInterfaces: count = 0, networkCards = 1, enis }: InstanceTypeFacts): EfaInterface[] {
  const first = Math.max(0, networkCards - count);
  const efas = Array.from({ length: networkCards - first }, (_, index): EfaInterface => {
    const card = first + index;
    if (card > 0) return { card, device: 0, type: 'efa-only' };
    return enis > 1 ? { card, device: 1, type: 'efa-only' } : { card, device: 0, type: 'efa' };
  });
  return efas[0]?.type === 'efa' ? efas : [{ card: 0, device: 0, type: 'interface' }, ...efas];
}

/** The devices that the EFA device plugin offers as `vpc.amazonaws.com/efa`. */
export const efaDevices = (interfaces: readonly EfaInterface[]): number =>
  interfaces.filter(({ type }) => type !== 'interface').length;

/** Whether an EFA without IPs takes the place of an ENI that pods could use. */
export const hasEfaOnFirstCard = (facts: InstanceTypeFacts): boolean =>
  efaInterfaces(facts).some(({ card, type }) => card === 0 && type === 'efa-only');
