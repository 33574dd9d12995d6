from urllib.request import urlopen

import pytest
from lsprotocol import types
from pytest_lsp import client_capabilities

from lsp.shaders import SQUARES, TRANSPOSE

MISTAKE = "int f() { return missing; }\n"


def is_empty(diagnostics):
    return not diagnostics


def underlined(buffer, condition=lambda diagnostics: True):
    return [buffer.text_in(found.range) for found in buffer.diagnostics(condition)]


def test_a_mistake_comes_and_goes_as_it_is_typed(editor):
    buffer = editor.open(SQUARES)
    assert buffer.diagnostics() == []
    buffer.replace("lane * lane", "lane * lame")
    [found] = buffer.diagnostics()
    assert (buffer.text_in(found.range), found.severity, found.source) == (
        "lame",
        types.DiagnosticSeverity.Error,
        "coopls",
    )
    buffer.set_text(SQUARES)
    assert buffer.diagnostics() == []


def test_closing_a_file_clears_its_diagnostics(editor):
    buffer = editor.open(MISTAKE)
    assert buffer.diagnostics()
    buffer.close()
    assert editor.wait_for_diagnostics(buffer.uri, is_empty) == []


@pytest.mark.parametrize(
    "text",
    [
        "// one\r\n// two\r\nint f()\r\n{\r\n\treturn missing;\r\n}",
        "// one\r// two\rint f() { return missing; }\r",
        "\ufeff#define A 1\nint f() { return A + missing; }",
        "\ufeffint f() { return missing; }",
        "int f() { /* é 😀😀 */ return missing; }",
        "// a form feed \f and a line separator \u2028 end no line\nint f() { return missing; }",
    ],
    ids=["crlf", "cr", "bom-then-directive", "bom", "emoji", "odd-breaks"],
)
def test_ranges_and_edits_are_right_in_any_text(editor, text):
    buffer = editor.open(text)
    assert underlined(buffer) == ["missing"]
    buffer.replace("missing", "/* 🙂 */ 1 + absent")
    assert underlined(buffer) == ["absent"]
    buffer.replace("absent", "2")
    assert underlined(buffer) == []


def test_columns_follow_the_encoding_that_the_client_prefers(start_editor):
    editor = start_editor(capabilities=client_capabilities("neovim@v0.11.0"))
    assert editor.capabilities.position_encoding == "utf-8"
    buffer = editor.open("int f() { /* é😀 */ return missing; }")
    buffer.replace("missing", "absent")
    assert [found.range.start.character for found in buffer.diagnostics()] == [30]


@pytest.mark.parametrize(
    "uri", ["untitled:Untitled-1", "file:///C%3A/My%20Kernels/caf%C3%A9.slang", "file://server/share/a.slang"]
)
def test_diagnostics_go_to_the_uri_as_the_client_spelled_it(editor, uri):
    assert underlined(editor.open(MISTAKE, uri=uri)) == ["missing"]


def test_an_untitled_buffer_includes_from_the_workspace_folder(editor):
    header = editor.write("one.slang", "static const int one = 1;").relative_to(editor.root)
    buffer = editor.open(f'#include "{header.as_posix()}"\nint f() {{ return one; }}', uri="untitled:Untitled-2")
    assert buffer.diagnostics() == []


@pytest.mark.parametrize("link", ['#include "sub dïr/lib.slang"', 'import "sub dïr/lib.slang";'])
def test_a_file_follows_another_on_disk_and_in_a_buffer(editor, link):
    main = editor.open(f"{link}\nint f() {{ return helper(); }}\n")
    assert "lib.slang" in main.diagnostics()[0].message
    path = editor.write("sub dïr/lib.slang", b"// caf\xe9\nint helper() { return 1; }\n")
    main.diagnostics(is_empty)

    library = editor.open("int helper() { return 1; }\n", "sub dïr/lib.slang")
    library.replace("helper", "renamed")
    assert underlined(main, bool) == ["helper"]
    library.close()
    main.diagnostics(is_empty)

    path.unlink()
    path.parent.rmdir()
    editor.report_on_disk(path.parent, types.FileChangeType.Deleted)
    assert "lib.slang" in main.diagnostics(bool)[0].message


@pytest.mark.parametrize(("link", "name"), [('#include "outer.slang"', '"outer.slang"'), ("import outer;", "outer")])
def test_an_error_in_another_file_shows_there_and_on_the_line_that_reads_it(editor, link, name):
    inner = editor.write("inner.slang", "\n" + MISTAKE).as_uri()
    editor.write("outer.slang", '#include "inner.slang"\n')
    main = editor.open(f"// first\n{link}\n")
    [pointer] = main.diagnostics()
    assert main.text_in(pointer.range) == name
    assert pointer.message.startswith("In inner.slang:2: ")
    [cause] = editor.wait_for_diagnostics(inner, bool)
    assert [note.location for note in pointer.related_information] == [types.Location(inner, cause.range)]
    main.replace(link, "")
    editor.wait_for_diagnostics(inner, is_empty)


def test_an_open_header_is_judged_as_its_includer_sees_it(editor):
    header = editor.open("Real twice(Real x) { return 2 * x; }\n", "header.slang")
    assert "Real" in underlined(header)
    main = editor.open('typedef float Real;\n#include "header.slang"\n')
    header.diagnostics(is_empty)
    header.replace("2 * x", "2 * y")
    assert underlined(header) == ["y"]
    main.close()
    header.diagnostics(lambda found: any("Real" in each.message for each in found))


def test_coopls_toml_counts_from_when_it_is_written_until_it_is_deleted(editor):
    buffer = editor.open(TRANSPOSE, "kernels/layer.slang")
    assert buffer.diagnostics() == []
    config = editor.write("coopls.toml", 'targets = ["optix"]\n')
    assert underlined(buffer, bool) == ["true"]
    config.unlink()
    editor.report_on_disk(config, types.FileChangeType.Deleted)
    buffer.diagnostics(is_empty)


def test_a_wrong_setting_is_reported_on_its_own_line(editor):
    assert underlined(editor.open('targest = ["optix"]\n', "other/coopls.toml")) == ["targest"]
    assert underlined(editor.open("//@ [run]\n//@ buffers.sqares = { shape = 8 }\n" + SQUARES)) == ["sqares"]


def test_the_editors_target_overrides_the_files(editor):
    buffer = editor.open('//@ targets = ["vulkan"]\n' + TRANSPOSE)
    assert buffer.diagnostics() == []
    editor.configure(coopls={"targets": ["optix"]})
    assert underlined(buffer, bool) == ["true"]
    editor.configure(coopls={"targets": ["optics"]})
    buffer.diagnostics(lambda found: any("did you mean `optix`" in each.message for each in found))


def test_the_local_device_is_checked_once_it_has_answered(editor):
    buffer = editor.open('//@ devices = ["local"]\n' + SQUARES.replace("8, 1, 1", "1024, 64, 1"))
    buffer.diagnostics(lambda found: any("llvmpipe" in each.message for each in found))


def test_slangs_own_settings_are_honoured(editor):
    folder = editor.write("far/lib.slang", "static const int scale = SCALE + ON;").parent.relative_to(editor.root)
    buffer = editor.open('#include "lib.slang"\nstatic_assert(scale == 4, "scale");\n')
    assert buffer.diagnostics()
    editor.configure(
        slang={"additionalSearchPaths": [f"${{workspaceFolder}}/{folder}"], "predefinedMacros": ["SCALE=3", "ON"]}
    )
    buffer.diagnostics(is_empty)


def test_settings_of_the_wrong_type_count_as_unset(editor):
    editor.configure(coopls={"targets": 3, "variant": [None]}, slang="nonsense")
    assert underlined(editor.open(MISTAKE)) == ["missing"]


def test_a_folder_outside_the_workspace_is_watched(start_editor, tmp_path_factory):
    editor, outside = start_editor(), tmp_path_factory.mktemp("outside")
    editor.configure(slang={"additionalSearchPaths": [str(outside)]})
    editor.open('#include "lib.slang"\n').diagnostics()
    registered = [each for params in editor.received[types.CLIENT_REGISTER_CAPABILITY] for each in params.registrations]
    patterns = [watcher["globPattern"] for each in registered for watcher in each.register_options.get("watchers", ())]
    assert patterns == ["**/*", {"baseUri": outside.as_uri(), "pattern": "*"}]


def test_status_has_the_variant_and_the_lines_that_it_leaves_out(editor):
    def status(**wanted):
        sent = editor.received["coopls/fileStatus"]
        return editor.wait_until(lambda: next((each for each in sent if wanted.items() <= each.items()), None))

    def inactive_lines(status):
        return [each["start"]["line"] for each in status["inactiveRanges"]]

    buffer = editor.open("""\
        //@ variants.wide.macros = { WIDE = 1 }
        #ifdef WIDE
        int wide;
        #else
        int narrow;
        #endif
        """)
    plain = editor.open("", "plain.slang")
    assert inactive_lines(status(uri=buffer.uri, variant=None, targets=["vulkan"])) == [2]
    choices = editor.request("coopls/choices", {"uri": buffer.uri, "setting": "variant"})
    assert choices == [{"value": "wide", "description": "WIDE = 1"}]
    editor.configure(coopls={"variant": "wide", "devices": ["nvidia-ada"]})
    assert inactive_lines(status(uri=buffer.uri, variant="wide")) == [4]
    assert status(uri=plain.uri, devices=["nvidia-ada"])["variant"] is None
    assert plain.diagnostics() == []


@pytest.mark.parametrize(("setting", "value"), [("targets", "optix"), ("devices", "nvidia-h200"), ("runOn", "0")])
def test_pickers_have_choices(editor, setting, value):
    choices = editor.request("coopls/choices", {"uri": editor.open("").uri, "setting": setting})
    assert value in [choice["value"] for choice in choices]


def test_a_file_of_built_ins_gets_no_diagnostics(editor):
    (place,) = editor.open("float f() { return s$0qrt(2.0); }").request(types.TEXT_DOCUMENT_DEFINITION)
    with urlopen(place.uri) as stream:
        assert editor.open(stream.read().decode(), uri=place.uri).diagnostics() == []
