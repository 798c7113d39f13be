// Loaded into a measured program. On SIGUSR2 it prints what the process holds.
const { readdirSync } = require('node:fs');
const { getHeapSpaceStatistics } = require('node:v8');

process.on('SIGUSR2', () => {
  const [rss, { user, system }] = [process.memoryUsage.rss(), process.cpuUsage()];
  const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space').physical_space_size;
  globalThis.gc();
  const resources = process.getActiveResourcesInfo();
  const vitals = {
    rss: rss / 1e6,
    young: young / 1e6,
    heap: process.memoryUsage().heapUsed / 1e6,
    cpu: (user + system) / 1000,
    descriptors: readdirSync('/dev/fd').length,
    timers: resources.filter((kind) => kind === 'Timeout').length,
    children: resources.filter((kind) => kind === 'ProcessWrap').length,
  };
  process.stderr.write(`vitals ${JSON.stringify(vitals)}\n`);
});
