import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export const ZONE = 'us-east-1a';
export const INSTANCE_ID = 'i-0123456789abcdef0';
export const NODE_SUBNET = 'subnet-nodes';
export const POD_SUBNET = 'subnet-pods';
/** The first two bytes of each subnet, which is a /16. */
export const SUBNETS: Record<string, string> = { [NODE_SUBNET]: '10.0', [POD_SUBNET]: '100.64' };

export interface Eni {
  readonly id: string;
  readonly mac: string;
  readonly subnet: string;
  readonly conntrack: Record<string, string>;
  /** The ENI's own IP comes first. */
  ips: string[];
  prefixes: string[];
  /** Set while it is attached. */
  device?: number;
}

export interface Launch {
  /** The private DNS name, which is also the Node's. */
  readonly name: string;
  readonly type: string;
  readonly enis: number;
  readonly addressesPerEni: number;
  readonly userData?: string;
  /** Keeps the secondary IPs of several instances apart. @default 0 */
  readonly index?: number;
}

export const ip = (command: string) => promisify(execFile)('ip', command.split(' '));

/** One instance's ENIs, which EC2 and the metadata service both show. Each attached ENI is a veth that leads nowhere. */
export class Instance {
  readonly enis = new Map<string, Eni>();
  /** Every ENI that there has been, the primary first. */
  readonly history: Eni[] = [];
  private lastIp: number;
  /** Prefixes come from the upper half of a subnet. */
  private lastPrefix = 2 ** 15;

  constructor(readonly launch: Launch) {
    this.lastIp = 4096 * (launch.index ?? 0) + 3;
  }

  get attached(): Eni[] {
    return [...this.enis.values()].filter((eni) => eni.device !== undefined);
  }

  get ipCount(): number {
    return [...this.enis.values()].reduce((total, eni) => total + eni.ips.length + 16 * eni.prefixes.length, 0);
  }

  create(subnet: string, conntrack: Record<string, string>): Eni {
    const serial = this.history.length.toString(16).padStart(2, '0');
    const eni = { id: `eni-${serial}`, mac: `02:00:00:00:00:${serial}`, subnet, conntrack, ips: [], prefixes: [] };
    this.assign(eni, 1, 0);
    this.enis.set(eni.id, eni);
    this.history.push(eni);
    return eni;
  }

  assign(eni: Eni, ipCount: number, prefixCount: number): Pick<Eni, 'ips' | 'prefixes'> {
    if (eni.ips.length + eni.prefixes.length + ipCount + prefixCount > this.launch.addressesPerEni) {
      throw new Error(`${eni.id} would have more IPs than an ENI of ${this.launch.type} can.`);
    }
    const at = (offset: number) => `${SUBNETS[eni.subnet]}.${offset >> 8}.${offset & 255}`;
    const ips = Array.from({ length: ipCount }, () => at(++this.lastIp));
    const prefixes = Array.from({ length: prefixCount }, () => `${at((this.lastPrefix += 16))}/28`);
    eni.ips.push(...ips);
    eni.prefixes.push(...prefixes);
    return { ips, prefixes };
  }

  async attach(eni: Eni, device: number): Promise<void> {
    if (this.attached.length >= this.launch.enis) throw new Error(`${this.launch.type} has no room for ${eni.id}.`);
    await ip(`link add eth${device} address ${eni.mac} type veth peer name vpc${device}`);
    await ip(`link set vpc${device} up`);
    eni.device = device;
  }

  async detach(eni: Eni): Promise<void> {
    await ip(`link delete eth${eni.device}`);
    eni.device = undefined;
  }
}
