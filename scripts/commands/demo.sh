# Generates orders, and prints their counts per minute.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

(($# == 0)) || fail "demo takes no arguments, but was given '$*'."
configure release --without-parquet
build order_generator orders_per_minute
make_scratch
cd "$scratch"

# show PROGRAM ARGUMENT...: prints the command as a user would type it, and runs it.
show() {
  note $'\n'"\$ build/bin/$*"
  "$root/build/bin/$1" "${@:2}"
}

show order_generator --count 20000 --rate 50 --disorder 3s --late-share 0.01 --output orders.jsonl
show orders_per_minute replay --input orders=orders.jsonl --output orders-per-minute=table:- \
  --output orders-late=late.jsonl --report "$root/build/demo.html"
note $'\n'"To see what it did, open $root/build/demo.html in a browser."
