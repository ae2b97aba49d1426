# The two-speed rule that gproxy's table mode descends from, as a baseline: find
# the pattern's box, then give the edge feed to each move that stays on one side.
use strict;
use warnings;

my ($input, $output) = @ARGV;
my ($draw_feed, $edge_feed) = (6000, 60000);
my ($min_x, $max_x, $min_y, $max_y) = (1e9, -1e9, 1e9, -1e9);

open my $in, '<', $input or die "$input: $!";
while (<$in>) {
    my ($x, $y) = /^G0?1 X(\S+) Y(\S+)/ or next;
    $min_x = $x if $x < $min_x;
    $max_x = $x if $x > $max_x;
    $min_y = $y if $y < $min_y;
    $max_y = $y if $y > $max_y;
}

seek $in, 0, 0;
open my $out, '>', $output or die "$output: $!";
my $was = 0;
while (<$in>) {
    if (my ($x, $y) = /^G0?1 X(\S+) Y(\S+)/) {
        # A bit for each side makes the nine places: a corner has two, open sand none.
        my $is = ($x == $min_x) | ($x == $max_x) << 1 | ($y == $min_y) << 2 | ($y == $max_y) << 3;
        chomp;
        $_ .= ' F' . ($is & $was ? $edge_feed : $draw_feed) . "\n";
        $was = $is;
    }
    print $out $_;
}
close $out or die "$output: $!";
