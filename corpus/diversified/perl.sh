# shellcheck shell=bash
perl -MMath::BigInt -MData::Dumper -MPOSIX -MStorable=dclone -Mthreads - <<'END'
$Data::Dumper::Sortkeys = 1;
print Math::BigInt->new(300)->bfac->bsqrt, "\n";
my %count;
open my $file, '<', $INC{'Math/BigInt.pm'} or die;
while (<$file>) { $count{lc $1}++ while /\b(\p{L}{9,})\b/g }
print Dumper(dclone(\%count));
print eval { die { code => 7 } } // $@->{code}, "\n";
print join(' ', unpack('nA3w', pack('nA3w', 513, 'abc', 1e9)), floor(-2.5), sprintf('%e %b', 1.5, 77)), "\n";
print $_->join, "\n" for map { my $n = $_; threads->create(sub { join ',', sort { $b <=> $a } 1 .. $n }) } 3 .. 5;
END
perl -MPod::Text -e 'Pod::Text->new->parse_from_file($INC{"Pod/Text.pm"})'
perl -MO=Deparse -e 'for my $x (1 .. 3) { print "$x\n" if $x =~ /2/ }' 2>&1
