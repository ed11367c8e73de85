"""Drives the installed kernel `livecpp` with Jupyter's own client. tests/interactive/jupyter.rs runs it."""

import base64
import json
import queue
import unittest
from typing import Any

import jupyter_kernel_test
import zmq
from jupyter_client.manager import start_new_kernel
from jupyter_client.session import Session

PATIENCE = 180
Message = dict[str, Any]


class Kernel(jupyter_kernel_test.KernelTests):
    """The suite's own tests, which also check each message against the protocol's schemas, and then ours."""

    kernel_name = "livecpp"
    language_name = "c++"
    file_extension = ".cpp"
    code_hello_world = 'std::cout << "hello, world" << std::endl;'
    code_stderr = 'fputs("aside", stderr);'
    completion_samples = [{"text": 'std::string("é").subs', "matches": {"substr"}}, {"text": ".und", "matches": {".undo"}}]
    complete_code_samples = ["1", "int f() { return 1; }"]
    incomplete_code_samples = ["int f() {", "for (;;)"]
    code_generate_error = 'throw std::runtime_error("oops");'
    code_execute_result = [{"code": "6 * 7", "result": "(int) 42"}]
    code_display_data = [
        {"code": 'livecpp::display_html("<b>a</b>");', "mime": "text/html"},
        {"code": 'livecpp::display_svg("<svg/>");', "mime": "image/svg+xml"},
    ]
    code_inspect_sample = "std::to_string"

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        # The suite's own time limits are too short for a first start on a busy machine.
        cls.kc.execute("#include <livecpp/display.h>", reply=True, timeout=PATIENCE)
        cls.kc.complete("std::vec", reply=True, timeout=PATIENCE)

    def run_cell(self, code: str) -> tuple[Message, list[Message]]:
        self.flush_channels()
        reply, outputs = self.execute_helper(code, timeout=PATIENCE)
        return reply["content"], [output["content"] for output in outputs]

    def test_a_picture_keeps_its_place_and_its_bytes(self) -> None:
        _, outputs = self.run_cell(
            "std::string all; for (int n = 0; n < 300001; ++n) all += char(n);\n"
            'printf("a"); livecpp::display_png(all.data(), all.size()); printf("\\x1e" "b");'
        )
        self.assertEqual([output.get("text") for output in outputs], ["a", None, "\x1eb"])
        self.assertEqual(base64.b64decode(outputs[1]["data"]["image/png"]), bytes(n % 256 for n in range(300001)))

    def test_a_flood_arrives_whole(self) -> None:
        _, outputs = self.run_cell('for (int n = 0; n < 200000; ++n) printf("é€");')
        self.assertEqual("".join(output["text"] for output in outputs), "é€" * 200000)

    def test_a_cell_may_hold_commands_and_values(self) -> None:
        _, outputs = self.run_cell("int parts = 2;\r\n.type parts\r\nparts + 1")
        self.assertEqual([outputs[0]["text"], outputs[1]["data"]["text/plain"]], ["int\n", "(int) 3"])

    def test_output_streams_and_an_interrupt_keeps_the_variables(self) -> None:
        self.run_cell("int kept = 5;")
        self.kc.execute('puts("spinning"); fflush(stdout); for (;;) {}')
        self.kc.execute("kept = 0;")
        while self.kc.get_iopub_msg(timeout=PATIENCE)["msg_type"] != "stream":
            pass
        self.km.interrupt_kernel()
        replies = [self.kc.get_shell_msg(timeout=PATIENCE)["content"] for _ in range(2)]
        self.assertEqual([replies[0]["ename"], replies[1]["status"]], ["interrupted", "aborted"])
        self.assertEqual(self.run_cell("kept")[1][0]["data"]["text/plain"], "(int) 5")

    def test_a_crash_is_a_cells_error(self) -> None:
        self.assertEqual(self.run_cell("*(volatile int*)0 = 1;")[0]["ename"], "signal")
        self.assertEqual(self.run_cell("nope();")[0]["ename"], "compile")

    def test_only_a_signed_message_runs_and_only_once(self) -> None:
        self.run_cell("int runs = 0;")
        socket = zmq.Context.instance().socket(zmq.DEALER)
        socket.connect(f"tcp://127.0.0.1:{self.km.shell_port}")

        def frames(key: bytes, code: str) -> list[bytes]:
            session = Session(key=key)
            return session.serialize(session.msg("execute_request", {"code": code, "silent": True, "store_history": False}))

        once = frames(self.km.session.key, "runs += 1;")
        last = frames(self.km.session.key, "runs += 1000;")
        for message in [frames(b"wrong", "runs += 10;"), frames(b"", "runs += 100;"), [b"noise"], once, once, last]:
            socket.send_multipart(message)
        socket.RCVTIMEO = PATIENCE * 1000
        self.assertEqual([json.loads(socket.recv_multipart()[5])["status"] for _ in range(2)], ["ok", "ok"])
        socket.close()
        self.assertEqual(self.run_cell("runs")[1][0]["data"]["text/plain"], "(int) 1001")


class Project(unittest.TestCase):
    def test_the_kernel_runs_in_its_host_and_ends_when_asked(self) -> None:
        manager, client = start_new_kernel(kernel_name="livecpp-host-example")
        outputs: queue.Queue[Message] = queue.Queue()
        process = manager.provisioner.process
        try:
            client.execute_interactive("addObject(1, 2);\ngetObjects().size()", timeout=PATIENCE, output_hook=outputs.put)
            results = [it["content"]["data"] for it in outputs.queue if it["msg_type"] == "execute_result"]
            self.assertEqual(results, [{"text/plain": "(unsigned long) 1"}])
            self.assertTrue(client.hb_channel.is_beating())
            client.shutdown(reply=True, timeout=PATIENCE)
            self.assertEqual(process.wait(PATIENCE), 0)
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


if __name__ == "__main__":
    unittest.main()
