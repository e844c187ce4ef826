# Shows Doxygen a header with the base classes of memory moved out of `detail`, so that the members
# which DevicePtr and DeviceSpan inherit are listed. Line numbers stay as they are.
my $base = qr/(?:Memory|Owner|HostOwner)\b/;
undef $/;
$_ = <>;
s/^namespace cujit::detail \{(.*?)^\}  \/\/ namespace cujit::detail/namespace cujit { namespace detail {$1}}/gms;
s/^(?:\/\/\/[^\n]*\n)*template <[^\n]*>\nclass $base[^\n;]*\{\n.*?^\};/} $& namespace detail {/gms;
s/detail::($base)/$1/g;
# Doxygen takes these for members that it cannot find.
s/^ *friend (?:detail::)?Inside;$//gm;
s/^\S+ cujit::detail::.*\}$//gm;
print;
