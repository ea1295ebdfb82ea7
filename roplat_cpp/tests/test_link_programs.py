"""The examples of docs/cpp-link.md, a user's own protobuf messages, and what must not compile."""

import re

from user import ROOT, blocks, run, write

BUILT = ROOT / "build/dev"
HEADERS = [f"-I{ROOT}/roplat-ffi/include", f"-I{ROOT}/roplat_cpp/include"]
PAGE = "cpp-link.md"


def output_of(directory, name, source, *options):
    write(directory, {name: source})
    compiler = ["cc"] if name.endswith(".c") else ["c++", "-std=c++17"]
    [library] = BUILT.glob("lib/libroplat.so.*")
    linking = [*options, library, f"-Wl,-rpath,{library.parent}"]
    run(*compiler, *HEADERS, name, *linking, "-o", "program", cwd=directory)
    return run(directory / "program")


def test_the_first_program(tmp_path):
    messages = [f"-I{BUILT}/roplat_msgs", BUILT / "libroplat_msgs.a"]
    protobuf = run("pkg-config", "--cflags", "--libs", "protobuf").split()
    source = blocks("cpp", PAGE)[0]
    assert output_of(tmp_path, "main.cpp", source, *messages, *protobuf) == "talker\n"


def test_the_other_examples_need_no_protobuf(tmp_path):
    source = """
        #include <roplat/link.h>
        #include <cassert>
        #include <cmath>
        #include <iostream>
        using namespace std::chrono_literals;
        using namespace roplat::link;
        using namespace roplat::core;
        int main() {
          auto node = roplat::Init("robot_001").CreateNode("talker");
    """
    source += "".join(f"{{\n{snippet}}}\n" for snippet in blocks("cpp", PAGE)[1:]) + "}"
    assert "the call of /root failed: it is negative" in output_of(tmp_path, "main.cpp", source)
    assert "protobuf" not in run("ldd", tmp_path / "program")


def test_the_example_in_c(tmp_path):
    assert output_of(tmp_path, "main.c", blocks("c", PAGE)[0]) == "hello\n"


def test_a_lite_message_with_a_required_field(tmp_path):
    proto = """
        syntax = "proto2";
        package lab;
        option optimize_for = LITE_RUNTIME;
        message Order { required int32 count = 1; }
    """
    write(tmp_path, {"order.proto": proto})
    run("protoc", "--cpp_out=.", "order.proto", cwd=tmp_path)
    source = """
        #include <roplat/link.h>
        #include <iostream>
        #include "order.pb.cc"
        int main() try {
          auto node = roplat::Init("robot").CreateNode("shop");
          auto in = node->Subscribe<lab::Order>("/orders");
          auto out = node->Advertise<lab::Order>("/orders");
          lab::Order order;
          order.set_count(3);
          out.Publish(order);
          auto [got, info] = in.RecvSample(std::chrono::seconds(30));
          std::cout << info.type_name << ' ' << got.count() << ' ';
          out.Publish({});
        } catch (const roplat::Error& error) {
          std::cout << error.what();
        }
    """
    lite = run("pkg-config", "--cflags", "--libs", "protobuf-lite").split()
    expected = "lab.Order 3 the message lacks a required field"
    assert output_of(tmp_path, "main.cpp", source, *lite) == expected


def test_mistakes_with_types_do_not_compile(tmp_path):
    source = """
        #include <roplat/link.h>
        using namespace roplat::link;
        struct Plain { int x; };
        auto unknown = roplat::CreateNode("n")->Advertise<Plain>("/a");
        auto text = Publisher<std::string>().Loan();
        auto sized = Publisher<int>().Loan(4);
        auto view = Subscriber<ByteView>().Recv();
    """
    write(tmp_path, {"wrong.cpp": source})
    command = ["c++", "-std=c++17", "-fsyntax-only", *HEADERS, tmp_path / "wrong.cpp"]
    errors = re.findall("error: .*", run(*command, succeeds=False))
    expected = [
        "is no message",
        "only a transparent",
        "only a publisher of bytes",
        "cannot be kept",
    ]
    assert [sum(words in error for error in errors) for words in expected] == [1] * len(errors)
