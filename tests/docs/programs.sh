# What the manual's examples call, where a test cannot use the real thing. Any other program is the real one.

workbench() {
    if [ "$1" != open ]; then
        command workbench "$@"
        return
    fi
    # It serves until it is stopped. The inner shell prints the id that the server then has.
    sh -c 'echo $$; exec workbench "$@"' sh "$@" | { read -r id; read -r url; kill "$id"; cat; [ -n "$url" ]; }
}

# CI runs the targets themselves.
make() { command make --dry-run --directory "$CHECKOUT" "$@" >/dev/null; }

python() { (cd "$CHECKOUT" && "$PYTHON" "$@"); }

# A test downloads nothing.
npm() { [ "$1" = install ]; }
uv() { [ "$*" = "tool install ." ]; }
rustup() { [ "$1 $2" = "target add" ]; }

ssh() {
    while [ "$1" != devbox ]; do shift; done
    shift
    (cd && "$@")
}

# The app's own tests open its window. Here it only speaks to its server.
workbench_desktop() { echo "$INITIALIZE" | eval "$WORKBENCH_SIDECAR" | grep '"result"'; }
