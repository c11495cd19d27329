"""A node's settings as ROS parameters, checked at the start and at each change."""

from collections.abc import Callable, Iterable

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import InvalidParameterValueException
from rclpy.node import Node
from rclpy.parameter import Parameter

from ssl_bnp.errors import InputError
from ssl_bnp.nodes.parameters import Values, checked
from ssl_bnp.settings import Setting


class DeclaredParameters:
    """`values` is replaced, never changed. `configure` may refuse new ones by raising `InputError`."""

    def __init__(
        self, node: Node, settings: Iterable[Setting], configure: Callable[[Values], None], *, read_only: bool
    ) -> None:
        self._settings = {setting.name: setting for setting in settings}
        self._configure = configure
        self.values: Values = {name: _declare(node, setting, read_only) for name, setting in self._settings.items()}
        node.add_on_set_parameters_callback(self._on_parameters)

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            values = self.values | {
                p.name: checked(self._settings[p.name], p.value) for p in parameters if p.name in self._settings
            }
            if values != self.values:
                self._configure(values)
                self.values = values
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _declare(node: Node, setting: Setting, read_only: bool) -> object:
    try:
        declared = node.declare_parameter(setting.name, setting.default, _descriptor(setting, read_only))
    except InvalidParameterValueException as error:
        reason = str(error).rpartition("Reason: ")[2]
        raise InputError(reason.removesuffix(f": {setting.name}")) from error
    # An empty list in a parameter file arrives as no value.
    return checked(setting, setting.default if declared.value is None else declared.value)


def _descriptor(setting: Setting, read_only: bool) -> ParameterDescriptor:
    # Typed by `checked`: rclpy's own check would refuse 30 for 30.0.
    descriptor = ParameterDescriptor(
        description=setting.meaning + (f" [{setting.unit}]" if setting.unit else ""),
        additional_constraints=", ".join(setting.choices),
        dynamic_typing=True,
        read_only=read_only,
    )
    if setting.limits:
        low, high = setting.limits
        if isinstance(setting.default, float):
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
        else:
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high), step=1)]
    return descriptor
