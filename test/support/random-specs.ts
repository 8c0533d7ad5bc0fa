import { seededRandom } from '../../lib/plan/simulator/random';
import { specOf, ZONES } from './specs';

const TYPES = ['t3.medium', 'm5.large', 'm5.xlarge', 'm5.2xlarge', 'r5.4xlarge', 'c6i.8xlarge', 'm5.24xlarge'];

/**
 * A cluster with only fields of the first release, on a network that it often fills.
 */
export function randomCluster(seed: number): { spec: any; added: [string, any][] } {
  const random = seededRandom(seed);
  const upTo = (most: number) => 1 + Math.floor(random() * most);
  const pick = <T>(...values: T[]): T => values[upTo(values.length) - 1]!;
  const sometimes = <T>(chance: number, value: T) => (random() < chance ? value : undefined);

  const scale = pick(10, 40, 150, 600);
  const group = () => {
    const kind = pick('managed', 'managed', 'self-managed', 'karpenter');
    const first = upTo(TYPES.length) - 1;
    return {
      kind,
      instanceTypes: TYPES.slice(first, first + (kind === 'karpenter' ? upTo(3) : 1)),
      maxNodes: 2 + upTo(scale),
      expectedPods: sometimes(0.7, upTo([10, 18, 42, 42, 100, 150, 200][first]!)),
      maxPods: sometimes(0.15, 10 + upTo(60)),
      podChurnPerMinute: sometimes(0.3, upTo(pick(5, 70))),
      maxUnavailable: sometimes(kind === 'karpenter' ? 0 : 0.2, upTo(3)),
    };
  };
  const groups = (prefix: string, count: number) =>
    Array.from({ length: count }, (_, index): [string, any] => [prefix + index, group()]);

  const customNetworking = sometimes(0.15, true);
  const bits = pick(16, 18, 20);
  const blocks = (start: string, from: number) =>
    Array.from({ length: upTo(3) }, (_, index) => `${start}.${from + index}.0.0/${bits}`);
  const subnets = (role: string, from: number, perZone: number, sized: boolean) =>
    ZONES.flatMap((zone, column) =>
      Array.from({ length: perZone }, (_, row) => ({
        zone,
        role,
        id: `subnet-${role}${column}${row}`,
        cidr: sized ? `10.${from + 3 * row + column}.0.0/${bits + 2}` : undefined,
      })),
    );
  const existing = (perZone: number, sized: boolean) => ({
    subnets: [...subnets('node', 0, perZone, sized), ...(customNetworking ? subnets('pod', 20, perZone, sized) : [])],
  });
  const listed = { cidrs: blocks('10', 40), podCidrs: customNetworking && blocks('100', 64) };
  const network = pick<object>({}, listed, listed, existing(upTo(2), true), existing(1, false));
  const cni = { ipMode: pick('secondary-ip', 'secondary-ip', 'prefix'), customNetworking };
  const spec = specOf(Object.fromEntries(groups('g', upTo(3))), { cni, network });
  return JSON.parse(JSON.stringify({ spec, added: groups('late', pick(0, 0, 0, 1, 2)) }));
}
