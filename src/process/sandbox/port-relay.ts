/** The name of the relay's processes. */
export const RELAY_NAME = 'roomful-relay';

/**
 * The first program inside a sandbox. It listens on loopback ports there, passes each connection to the bot through a
 * socket named after the port, and becomes the real program. It is Perl, which every Debian and Ubuntu has, because
 * that starts in 2 ms and 1 MB where Node takes 40 of each, and because the ports are open before the program runs.
 * Arguments: the folder of the sockets, the ports with commas between them, and the command.
 */
export const RELAY = String.raw`
my ($folder, $ports, @command) = @ARGV;
my ($UNIX, $INET, $INET6, $STREAM) = (1, 2, 10, 1);
my ($wanted, @listeners) = ('');
sub listen_on {
  my ($port, $family, $address) = @_;
  my $socket;
  socket($socket, $family, $STREAM, 0) && bind($socket, $address) && listen($socket, 512) or return 0;
  vec($wanted, fileno $socket, 1) = 1;
  push @listeners, [$socket, $port];
}
sub copy {
  my ($from, $to) = @_;
  while (sysread $from, my $bytes, 65536) {
    substr $bytes, 0, syswrite($to, $bytes) // exit, '' while length $bytes;
  }
  shutdown $to, 1;
}
for my $port (split /,/, $ports) {
  listen_on($port, $INET, pack 'S n x12', $INET, $port) or die "Port $port cannot be opened in the sandbox: $!\n";
  listen_on($port, $INET6, pack 'S n x19 C x4', $INET6, $port, 1);
}
if (fork // die "The sandbox cannot start a process: $!\n") {
  wait;
  delete $ENV{PERL_BADLANG};
  exec { $command[0] } @command;
  die "$command[0] cannot be started in the sandbox: $!\n";
}
exit if fork;
close $_ for STDIN, STDOUT, STDERR;
$0 = '${RELAY_NAME}';
$SIG{CHLD} = 'IGNORE';
while (1) {
  select(my $ready = $wanted, undef, undef, undef) > 0 or next;
  for (grep { vec $ready, fileno $_->[0], 1 } @listeners) {
    my ($listener, $port) = @$_;
    accept my $inside, $listener or next;
    next if fork // next;
    socket my $outside, $UNIX, $STREAM, 0;
    connect $outside, pack 'S Z108', $UNIX, "$folder/$port" or exit;
    (fork // exit) ? copy($inside, $outside) : copy($outside, $inside);
    exit;
  }
}
`;
