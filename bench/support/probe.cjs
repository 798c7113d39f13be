// Loaded into a measured program. On SIGUSR2 it prints what the process holds.
const { readdirSync } = require('node:fs');
const { getHeapCodeStatistics, getHeapStatistics } = require('node:v8');

process.on('SIGUSR2', () => {
  const [rss, { user, system }] = [process.memoryUsage.rss(), process.cpuUsage()];
  const held = getHeapStatistics().total_physical_size;
  globalThis.gc();
  const { code_and_metadata_size: machine, bytecode_and_metadata_size: bytecode } = getHeapCodeStatistics();
  const resources = process.getActiveResourcesInfo();
  const vitals = {
    rss: rss / 1e6,
    held: held / 1e6,
    code: (machine + bytecode) / 1e6,
    data: (process.memoryUsage().heapUsed - machine - bytecode) / 1e6,
    cpu: (user + system) / 1000,
    descriptors: readdirSync('/dev/fd').length,
    timers: resources.filter((kind) => kind === 'Timeout').length,
    children: resources.filter((kind) => kind === 'ProcessWrap').length,
  };
  process.stderr.write(`vitals ${JSON.stringify(vitals)}\n`);
});
