from app_server.generate.outputs import ROOT, render_generated_files

for name, text in render_generated_files().items():
    path = ROOT / name
    if not path.exists() or path.read_text("utf-8") != text:
        path.write_text(text, "utf-8")
        print(f"Wrote {name}")
