/** The kernel settings that AKS allows, as its API spells them. */
const FIELDS = `
  netCoreSomaxconn netCoreNetdevMaxBacklog netCoreRmemDefault netCoreRmemMax netCoreWmemDefault netCoreWmemMax
  netCoreOptmemMax netIpv4TcpMaxSynBacklog netIpv4TcpMaxTwBuckets netIpv4TcpFinTimeout netIpv4TcpKeepaliveTime
  netIpv4TcpKeepaliveProbes netIpv4TcpkeepaliveIntvl netIpv4TcpTwReuse netIpv4IpLocalPortRange
  netIpv4NeighDefaultGcThresh1 netIpv4NeighDefaultGcThresh2 netIpv4NeighDefaultGcThresh3 netNetfilterNfConntrackMax
  netNetfilterNfConntrackBuckets fsInotifyMaxUserWatches fsFileMax fsAioMaxNr fsNrOpen kernelThreadsMax vmMaxMapCount
  vmSwappiness vmVfsCachePressure`
  .trim()
  .split(/\s+/);

type Sysctls = Record<string, string | number>;

function fieldOf(name: string): string | undefined {
  const letters = name.replaceAll(/[-_.]/g, '').toLowerCase();
  return FIELDS.find((field) => field.toLowerCase() === letters);
}

/** Undefined when the setting cannot have this value. */
function valueOf(field: string | undefined, text: string): string | number | boolean | undefined {
  if (field === 'netIpv4IpLocalPortRange') return /^\d+ \d+$/.test(text) ? text : undefined;
  if (field === 'netIpv4TcpTwReuse') return /^[01]$/.test(text) ? text === '1' : undefined;
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

export function sysctlProblem(sysctls: Sysctls = {}): string | undefined {
  for (const [name, value] of Object.entries(sysctls)) {
    const field = fieldOf(name);
    if (!field) return `AKS does not allow the sysctl ${JSON.stringify(name)}`;
    if (valueOf(field, String(value)) === undefined) return `AKS cannot set the sysctl ${name} to ${value}`;
  }
  return undefined;
}

export function sysctlConfig(sysctls: Sysctls): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(sysctls).map(([name, value]) => [fieldOf(name) ?? name, valueOf(fieldOf(name), String(value))]),
  );
}
