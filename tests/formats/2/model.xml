<?xml version="1.0"?>
<net name="onnx_Frontend_IR" version="11">
	<layers>
		<layer id="0" name="images" type="Parameter" version="opset1">
			<data shape="1,3,32,48" element_type="f32" />
			<output>
				<port id="0" precision="FP32" names="images">
					<dim>1</dim>
					<dim>3</dim>
					<dim>32</dim>
					<dim>48</dim>
				</port>
			</output>
		</layer>
		<layer id="1" name="/Constant_7" type="Const" version="opset1">
			<data element_type="i64" shape="1, 6" offset="0" size="48" />
			<output>
				<port id="0" precision="I64" names="/Constant_7_output_0">
					<dim>1</dim>
					<dim>6</dim>
				</port>
			</output>
		</layer>
		<layer id="2" name="/Constant_5" type="Const" version="opset1">
			<data element_type="i64" shape="2" offset="48" size="16" />
			<output>
				<port id="0" precision="I64" names="/Constant_5_output_0">
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="3" name="/Expand_1" type="Broadcast" version="opset3">
			<data mode="bidirectional" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
					<dim>6</dim>
				</port>
				<port id="1" precision="I64">
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I64" names="/Expand_1_output_0">
					<dim>4</dim>
					<dim>6</dim>
				</port>
			</output>
		</layer>
		<layer id="4" name="/Constant_8" type="Const" version="opset1">
			<data element_type="i64" shape="1" offset="64" size="8" />
			<output>
				<port id="0" precision="I64" names="/Constant_8_output_0">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="5" name="/Unsqueeze" type="Unsqueeze" version="opset1">
			<input>
				<port id="0" precision="I64">
					<dim>4</dim>
					<dim>6</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I64" names="/Unsqueeze_output_0">
					<dim>4</dim>
					<dim>6</dim>
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="6" name="/Constant_6" type="Const" version="opset1">
			<data element_type="i64" shape="4, 1" offset="72" size="32" />
			<output>
				<port id="0" precision="I64" names="/Constant_6_output_0">
					<dim>4</dim>
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="7" name="/Expand" type="Broadcast" version="opset3">
			<data mode="bidirectional" />
			<input>
				<port id="0" precision="I64">
					<dim>4</dim>
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I64" names="/Expand_output_0">
					<dim>4</dim>
					<dim>6</dim>
				</port>
			</output>
		</layer>
		<layer id="8" name="/Constant_9" type="Const" version="opset1">
			<data element_type="i64" shape="1" offset="64" size="8" />
			<output>
				<port id="0" precision="I64" names="/Constant_9_output_0">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="9" name="/Unsqueeze_1" type="Unsqueeze" version="opset1">
			<input>
				<port id="0" precision="I64">
					<dim>4</dim>
					<dim>6</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I64" names="/Unsqueeze_1_output_0">
					<dim>4</dim>
					<dim>6</dim>
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="10" name="/Concat_4" type="Concat" version="opset1">
			<data axis="-1" />
			<input>
				<port id="0" precision="I64">
					<dim>4</dim>
					<dim>6</dim>
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>4</dim>
					<dim>6</dim>
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I64" names="/Concat_4_output_0">
					<dim>4</dim>
					<dim>6</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="11" name="/Constant_10" type="Const" version="opset1">
			<data element_type="i64" shape="2" offset="104" size="16" />
			<output>
				<port id="0" precision="I64" names="/Constant_10_output_0">
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="12" name="/Reshape_1" type="Reshape" version="opset1">
			<data special_zero="true" />
			<input>
				<port id="0" precision="I64">
					<dim>4</dim>
					<dim>6</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="I64">
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I64" names="/Reshape_1_output_0">
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="13" name="/Cast_1" type="Convert" version="opset1">
			<data destination_type="f32" />
			<input>
				<port id="0" precision="I64">
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="FP32" names="/Cast_1_output_0">
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="14" name="/Constant_11" type="Const" version="opset1">
			<data element_type="i64" shape="1" offset="120" size="8" />
			<output>
				<port id="0" precision="I64" names="/Constant_11_output_0">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="15" name="/Unsqueeze_2" type="Unsqueeze" version="opset1">
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Unsqueeze_2_output_0">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="16" name="Constant_7219" type="Const" version="opset1">
			<data element_type="f32" shape="" offset="128" size="4" />
			<output>
				<port id="0" precision="FP32" />
			</output>
		</layer>
		<layer id="17" name="/Shape" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64" names="/Shape_output_0">
					<dim>3</dim>
				</port>
			</output>
		</layer>
		<layer id="18" name="/ConstantOfShape" type="Broadcast" version="opset3">
			<data mode="numpy" />
			<input>
				<port id="0" precision="FP32" />
				<port id="1" precision="I64">
					<dim>3</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/ConstantOfShape_output_0">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="19" name="/Add_1" type="Add" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Add_1_output_0">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="20" name="/Constant_12" type="Const" version="opset1">
			<data element_type="f32" shape="2" offset="132" size="8" />
			<output>
				<port id="0" precision="FP32" names="/Constant_12_output_0">
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="21" name="/Add_2" type="Add" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Add_2_output_0">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="22" name="/Constant_13" type="Const" version="opset1">
			<data element_type="f32" shape="1, 2" offset="140" size="8" />
			<output>
				<port id="0" precision="FP32" names="/Constant_13_output_0">
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="23" name="/Add_3" type="Add" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Add_3_output_0">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="24" name="/Shape_1" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64" names="/Shape_1_output_0">
					<dim>3</dim>
				</port>
			</output>
		</layer>
		<layer id="25" name="/Expand_2" type="Broadcast" version="opset3">
			<data mode="bidirectional" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="I64">
					<dim>3</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Expand_2_output_0">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="26" name="/Constant_16" type="Const" version="opset1">
			<data element_type="i64" shape="2" offset="104" size="16" />
			<output>
				<port id="0" precision="I64" names="/Constant_16_output_0">
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="27" name="/Reshape_2" type="Reshape" version="opset1">
			<data special_zero="true" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="I64">
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Reshape_2_output_0">
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="28" name="/Concat_5" type="Concat" version="opset1">
			<data axis="0" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="FP32" names="/Concat_5_output_0">
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="29" name="onnx::Conv_142" type="Const" version="opset1">
			<data element_type="f32" shape="4, 3, 3, 3" offset="148" size="432" />
			<output>
				<port id="0" precision="FP32" names="onnx::Conv_142">
					<dim>4</dim>
					<dim>3</dim>
					<dim>3</dim>
					<dim>3</dim>
				</port>
			</output>
		</layer>
		<layer id="30" name="/model/layers.0/conv/Conv/WithoutBiases" type="Convolution" version="opset1">
			<data strides="2, 2" dilations="1, 1" pads_begin="1, 1" pads_end="1, 1" auto_pad="explicit" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>3</dim>
					<dim>32</dim>
					<dim>48</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>4</dim>
					<dim>3</dim>
					<dim>3</dim>
					<dim>3</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32">
					<dim>1</dim>
					<dim>4</dim>
					<dim>16</dim>
					<dim>24</dim>
				</port>
			</output>
		</layer>
		<layer id="31" name="onnx::Conv_143" type="Const" version="opset1">
			<data element_type="f32" shape="4" offset="580" size="16" />
			<output>
				<port id="0" precision="FP32" names="onnx::Conv_143">
					<dim>4</dim>
				</port>
			</output>
		</layer>
		<layer id="32" name="Constant_7119" type="Const" version="opset1">
			<data element_type="i64" shape="1" offset="120" size="8" />
			<output>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="33" name="ShapeOf_7125" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="FP32">
					<dim>4</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="34" name="ShapeOf_7117" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>4</dim>
					<dim>16</dim>
					<dim>24</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64">
					<dim>4</dim>
				</port>
			</output>
		</layer>
		<layer id="35" name="ShapeOf_7118" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="I64">
					<dim>4</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="36" name="Constant_7120" type="Const" version="opset1">
			<data element_type="i64" shape="1" offset="600" size="8" />
			<output>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="37" name="Subtract_7121" type="Subtract" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="38" name="Broadcast_7122" type="Broadcast" version="opset3">
			<data mode="numpy" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I64">
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="39" name="Concat_7126" type="Concat" version="opset1">
			<data axis="0" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
				<port id="2" precision="I64">
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="3" precision="I64">
					<dim>4</dim>
				</port>
			</output>
		</layer>
		<layer id="40" name="Reshape_7127" type="Reshape" version="opset1">
			<data special_zero="false" />
			<input>
				<port id="0" precision="FP32">
					<dim>4</dim>
				</port>
				<port id="1" precision="I64">
					<dim>4</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32">
					<dim>1</dim>
					<dim>4</dim>
					<dim>1</dim>
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="41" name="/model/layers.0/conv/Conv" type="Add" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>4</dim>
					<dim>16</dim>
					<dim>24</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>4</dim>
					<dim>1</dim>
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/model/layers.0/conv/Conv_output_0">
					<dim>1</dim>
					<dim>4</dim>
					<dim>16</dim>
					<dim>24</dim>
				</port>
			</output>
		</layer>
		<layer id="42" name="Constant_7129" type="Const" version="opset1">
			<data element_type="f32" shape="1" offset="608" size="4" />
			<output>
				<port id="0" precision="FP32">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="43" name="/model/layers.0/activation/LeakyRelu" type="PReLU" version="opset1">
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>4</dim>
					<dim>16</dim>
					<dim>24</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/model/layers.0/activation/LeakyRelu_output_0">
					<dim>1</dim>
					<dim>4</dim>
					<dim>16</dim>
					<dim>24</dim>
				</port>
			</output>
		</layer>
		<layer id="44" name="onnx::Conv_145" type="Const" version="opset1">
			<data element_type="f32" shape="8, 4, 3, 3" offset="612" size="1152" />
			<output>
				<port id="0" precision="FP32" names="onnx::Conv_145">
					<dim>8</dim>
					<dim>4</dim>
					<dim>3</dim>
					<dim>3</dim>
				</port>
			</output>
		</layer>
		<layer id="45" name="/model/layers.1/conv/Conv/WithoutBiases" type="Convolution" version="opset1">
			<data strides="2, 2" dilations="1, 1" pads_begin="1, 1" pads_end="1, 1" auto_pad="explicit" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>4</dim>
					<dim>16</dim>
					<dim>24</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>8</dim>
					<dim>4</dim>
					<dim>3</dim>
					<dim>3</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32">
					<dim>1</dim>
					<dim>8</dim>
					<dim>8</dim>
					<dim>12</dim>
				</port>
			</output>
		</layer>
		<layer id="46" name="onnx::Conv_146" type="Const" version="opset1">
			<data element_type="f32" shape="8" offset="1764" size="32" />
			<output>
				<port id="0" precision="FP32" names="onnx::Conv_146">
					<dim>8</dim>
				</port>
			</output>
		</layer>
		<layer id="47" name="Constant_7136" type="Const" version="opset1">
			<data element_type="i64" shape="1" offset="120" size="8" />
			<output>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="48" name="ShapeOf_7142" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="FP32">
					<dim>8</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="49" name="ShapeOf_7134" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>8</dim>
					<dim>8</dim>
					<dim>12</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64">
					<dim>4</dim>
				</port>
			</output>
		</layer>
		<layer id="50" name="ShapeOf_7135" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="I64">
					<dim>4</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="51" name="Constant_7137" type="Const" version="opset1">
			<data element_type="i64" shape="1" offset="600" size="8" />
			<output>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="52" name="Subtract_7138" type="Subtract" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="53" name="Broadcast_7139" type="Broadcast" version="opset3">
			<data mode="numpy" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I64">
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="54" name="Concat_7143" type="Concat" version="opset1">
			<data axis="0" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
				<port id="2" precision="I64">
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="3" precision="I64">
					<dim>4</dim>
				</port>
			</output>
		</layer>
		<layer id="55" name="Reshape_7144" type="Reshape" version="opset1">
			<data special_zero="false" />
			<input>
				<port id="0" precision="FP32">
					<dim>8</dim>
				</port>
				<port id="1" precision="I64">
					<dim>4</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32">
					<dim>1</dim>
					<dim>8</dim>
					<dim>1</dim>
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="56" name="/model/layers.1/conv/Conv" type="Add" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>8</dim>
					<dim>8</dim>
					<dim>12</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>8</dim>
					<dim>1</dim>
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/model/layers.1/conv/Conv_output_0">
					<dim>1</dim>
					<dim>8</dim>
					<dim>8</dim>
					<dim>12</dim>
				</port>
			</output>
		</layer>
		<layer id="57" name="Constant_7146" type="Const" version="opset1">
			<data element_type="f32" shape="1" offset="608" size="4" />
			<output>
				<port id="0" precision="FP32">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="58" name="/model/layers.1/activation/LeakyRelu" type="PReLU" version="opset1">
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>8</dim>
					<dim>8</dim>
					<dim>12</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/model/layers.1/activation/LeakyRelu_output_0">
					<dim>1</dim>
					<dim>8</dim>
					<dim>8</dim>
					<dim>12</dim>
				</port>
			</output>
		</layer>
		<layer id="59" name="onnx::Conv_148" type="Const" version="opset1">
			<data element_type="f32" shape="8, 8, 3, 3" offset="1796" size="2304" />
			<output>
				<port id="0" precision="FP32" names="onnx::Conv_148">
					<dim>8</dim>
					<dim>8</dim>
					<dim>3</dim>
					<dim>3</dim>
				</port>
			</output>
		</layer>
		<layer id="60" name="/model/layers.2/conv/Conv/WithoutBiases" type="Convolution" version="opset1">
			<data strides="2, 2" dilations="1, 1" pads_begin="1, 1" pads_end="1, 1" auto_pad="explicit" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>8</dim>
					<dim>8</dim>
					<dim>12</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>8</dim>
					<dim>8</dim>
					<dim>3</dim>
					<dim>3</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32">
					<dim>1</dim>
					<dim>8</dim>
					<dim>4</dim>
					<dim>6</dim>
				</port>
			</output>
		</layer>
		<layer id="61" name="onnx::Conv_149" type="Const" version="opset1">
			<data element_type="f32" shape="8" offset="4100" size="32" />
			<output>
				<port id="0" precision="FP32" names="onnx::Conv_149">
					<dim>8</dim>
				</port>
			</output>
		</layer>
		<layer id="62" name="Constant_7153" type="Const" version="opset1">
			<data element_type="i64" shape="1" offset="120" size="8" />
			<output>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="63" name="ShapeOf_7159" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="FP32">
					<dim>8</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="64" name="ShapeOf_7151" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>8</dim>
					<dim>4</dim>
					<dim>6</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64">
					<dim>4</dim>
				</port>
			</output>
		</layer>
		<layer id="65" name="ShapeOf_7152" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="I64">
					<dim>4</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="66" name="Constant_7154" type="Const" version="opset1">
			<data element_type="i64" shape="1" offset="600" size="8" />
			<output>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="67" name="Subtract_7155" type="Subtract" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="68" name="Broadcast_7156" type="Broadcast" version="opset3">
			<data mode="numpy" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I64">
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="69" name="Concat_7160" type="Concat" version="opset1">
			<data axis="0" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
				<port id="2" precision="I64">
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="3" precision="I64">
					<dim>4</dim>
				</port>
			</output>
		</layer>
		<layer id="70" name="Reshape_7161" type="Reshape" version="opset1">
			<data special_zero="false" />
			<input>
				<port id="0" precision="FP32">
					<dim>8</dim>
				</port>
				<port id="1" precision="I64">
					<dim>4</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32">
					<dim>1</dim>
					<dim>8</dim>
					<dim>1</dim>
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="71" name="/model/layers.2/conv/Conv" type="Add" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>8</dim>
					<dim>4</dim>
					<dim>6</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>8</dim>
					<dim>1</dim>
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/model/layers.2/conv/Conv_output_0">
					<dim>1</dim>
					<dim>8</dim>
					<dim>4</dim>
					<dim>6</dim>
				</port>
			</output>
		</layer>
		<layer id="72" name="Constant_7163" type="Const" version="opset1">
			<data element_type="f32" shape="1" offset="608" size="4" />
			<output>
				<port id="0" precision="FP32">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="73" name="/model/layers.2/activation/LeakyRelu" type="PReLU" version="opset1">
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>8</dim>
					<dim>4</dim>
					<dim>6</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/model/layers.2/activation/LeakyRelu_output_0">
					<dim>1</dim>
					<dim>8</dim>
					<dim>4</dim>
					<dim>6</dim>
				</port>
			</output>
		</layer>
		<layer id="74" name="model.layers.3.conv.weight" type="Const" version="opset1">
			<data element_type="f32" shape="7, 8, 1, 1" offset="4132" size="224" />
			<output>
				<port id="0" precision="FP32" names="model.layers.3.conv.weight">
					<dim>7</dim>
					<dim>8</dim>
					<dim>1</dim>
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="75" name="/model/layers.3/conv/Conv/WithoutBiases" type="Convolution" version="opset1">
			<data strides="1, 1" dilations="1, 1" pads_begin="0, 0" pads_end="0, 0" auto_pad="explicit" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>8</dim>
					<dim>4</dim>
					<dim>6</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>7</dim>
					<dim>8</dim>
					<dim>1</dim>
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32">
					<dim>1</dim>
					<dim>7</dim>
					<dim>4</dim>
					<dim>6</dim>
				</port>
			</output>
		</layer>
		<layer id="76" name="model.layers.3.conv.bias" type="Const" version="opset1">
			<data element_type="f32" shape="7" offset="4356" size="28" />
			<output>
				<port id="0" precision="FP32" names="model.layers.3.conv.bias">
					<dim>7</dim>
				</port>
			</output>
		</layer>
		<layer id="77" name="Constant_7170" type="Const" version="opset1">
			<data element_type="i64" shape="1" offset="120" size="8" />
			<output>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="78" name="ShapeOf_7176" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="FP32">
					<dim>7</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="79" name="ShapeOf_7168" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>7</dim>
					<dim>4</dim>
					<dim>6</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64">
					<dim>4</dim>
				</port>
			</output>
		</layer>
		<layer id="80" name="ShapeOf_7169" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="I64">
					<dim>4</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="81" name="Constant_7171" type="Const" version="opset1">
			<data element_type="i64" shape="1" offset="600" size="8" />
			<output>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="82" name="Subtract_7172" type="Subtract" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="83" name="Broadcast_7173" type="Broadcast" version="opset3">
			<data mode="numpy" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I64">
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="84" name="Concat_7177" type="Concat" version="opset1">
			<data axis="0" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
				<port id="2" precision="I64">
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="3" precision="I64">
					<dim>4</dim>
				</port>
			</output>
		</layer>
		<layer id="85" name="Reshape_7178" type="Reshape" version="opset1">
			<data special_zero="false" />
			<input>
				<port id="0" precision="FP32">
					<dim>7</dim>
				</port>
				<port id="1" precision="I64">
					<dim>4</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32">
					<dim>1</dim>
					<dim>7</dim>
					<dim>1</dim>
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="86" name="/model/layers.3/conv/Conv" type="Add" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>7</dim>
					<dim>4</dim>
					<dim>6</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>7</dim>
					<dim>1</dim>
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/model/layers.3/conv/Conv_output_0">
					<dim>1</dim>
					<dim>7</dim>
					<dim>4</dim>
					<dim>6</dim>
				</port>
			</output>
		</layer>
		<layer id="87" name="Constant_7180" type="Const" version="opset1">
			<data element_type="i64" shape="4" offset="4384" size="32" />
			<output>
				<port id="0" precision="I64">
					<dim>4</dim>
				</port>
			</output>
		</layer>
		<layer id="88" name="/Transpose" type="Transpose" version="opset1">
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>7</dim>
					<dim>4</dim>
					<dim>6</dim>
				</port>
				<port id="1" precision="I64">
					<dim>4</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Transpose_output_0">
					<dim>1</dim>
					<dim>4</dim>
					<dim>6</dim>
					<dim>7</dim>
				</port>
			</output>
		</layer>
		<layer id="89" name="/Constant_1" type="Const" version="opset1">
			<data element_type="i64" shape="3" offset="4416" size="24" />
			<output>
				<port id="0" precision="I64" names="/Constant_1_output_0">
					<dim>3</dim>
				</port>
			</output>
		</layer>
		<layer id="90" name="/Reshape" type="Reshape" version="opset1">
			<data special_zero="true" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>4</dim>
					<dim>6</dim>
					<dim>7</dim>
				</port>
				<port id="1" precision="I64">
					<dim>3</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Reshape_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>7</dim>
				</port>
			</output>
		</layer>
		<layer id="91" name="/Cast" type="Convert" version="opset1">
			<data destination_type="f32" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>7</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="FP32" names="/Cast_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>7</dim>
				</port>
			</output>
		</layer>
		<layer id="92" name="Constant_7187" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="64" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="93" name="Constant_37" type="Const" version="opset1">
			<data element_type="i64" shape="4" offset="4440" size="32" />
			<output>
				<port id="0" precision="I64" names="onnx::Split_45">
					<dim>4</dim>
				</port>
			</output>
		</layer>
		<layer id="94" name="/Split" type="VariadicSplit" version="opset1">
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>7</dim>
				</port>
				<port id="1" precision="I64" />
				<port id="2" precision="I64">
					<dim>4</dim>
				</port>
			</input>
			<output>
				<port id="3" precision="FP32" names="/Split_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="4" precision="FP32" names="/Split_output_1">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="5" precision="FP32" names="/Split_output_2">
					<dim>1</dim>
					<dim>24</dim>
					<dim>1</dim>
				</port>
				<port id="6" precision="FP32" names="/Split_output_3">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="95" name="/Sigmoid" type="Sigmoid" version="opset1">
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="FP32" names="/Sigmoid_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="96" name="/Constant_2" type="Const" version="opset1">
			<data element_type="f32" shape="" offset="4472" size="4" />
			<output>
				<port id="0" precision="FP32" names="/Constant_2_output_0" />
			</output>
		</layer>
		<layer id="97" name="/Sub" type="Subtract" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32" />
			</input>
			<output>
				<port id="2" precision="FP32" names="/Sub_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="98" name="/Constant_3" type="Const" version="opset1">
			<data element_type="f32" shape="" offset="4476" size="4" />
			<output>
				<port id="0" precision="FP32" names="/Constant_3_output_0" />
			</output>
		</layer>
		<layer id="99" name="/Mul" type="Multiply" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32" />
			</input>
			<output>
				<port id="2" precision="FP32" names="/Mul_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="100" name="/Constant_4" type="Const" version="opset1">
			<data element_type="f32" shape="" offset="4472" size="4" />
			<output>
				<port id="0" precision="FP32" names="/Constant_4_output_0" />
			</output>
		</layer>
		<layer id="101" name="/Add" type="Add" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32" />
			</input>
			<output>
				<port id="2" precision="FP32" names="/Add_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="102" name="/Concat" type="Concat" version="opset1">
			<data axis="1" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="FP32" names="/Concat_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="103" name="/Add_4" type="Add" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Add_4_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="104" name="/Constant_14" type="Const" version="opset1">
			<data element_type="f32" shape="1" offset="4480" size="4" />
			<output>
				<port id="0" precision="FP32" names="/Constant_14_output_0">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="105" name="/Shape_2" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64" names="/Shape_2_output_0">
					<dim>3</dim>
				</port>
			</output>
		</layer>
		<layer id="106" name="/Expand_3" type="Broadcast" version="opset3">
			<data mode="bidirectional" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>3</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Expand_3_output_0">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="107" name="/Constant_17" type="Const" version="opset1">
			<data element_type="i64" shape="2" offset="104" size="16" />
			<output>
				<port id="0" precision="I64" names="/Constant_17_output_0">
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="108" name="/Reshape_3" type="Reshape" version="opset1">
			<data special_zero="true" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="I64">
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Reshape_3_output_0">
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="109" name="/Concat_6" type="Concat" version="opset1">
			<data axis="0" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="FP32" names="/Concat_6_output_0">
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="110" name="/Mul_2" type="Multiply" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Mul_2_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="111" name="/Constant_15" type="Const" version="opset1">
			<data element_type="f32" shape="1, 1" offset="4484" size="4" />
			<output>
				<port id="0" precision="FP32" names="/Constant_15_output_0">
					<dim>1</dim>
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="112" name="/Shape_3" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64" names="/Shape_3_output_0">
					<dim>3</dim>
				</port>
			</output>
		</layer>
		<layer id="113" name="/Expand_4" type="Broadcast" version="opset3">
			<data mode="bidirectional" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>1</dim>
				</port>
				<port id="1" precision="I64">
					<dim>3</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Expand_4_output_0">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="114" name="/Constant_18" type="Const" version="opset1">
			<data element_type="i64" shape="2" offset="104" size="16" />
			<output>
				<port id="0" precision="I64" names="/Constant_18_output_0">
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="115" name="/Reshape_4" type="Reshape" version="opset1">
			<data special_zero="true" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="I64">
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Reshape_4_output_0">
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="116" name="/Concat_7" type="Concat" version="opset1">
			<data axis="0" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="FP32" names="/Concat_7_output_0">
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="117" name="/Constant_19" type="Const" version="opset1">
			<data element_type="f32" shape="" offset="4488" size="4" />
			<output>
				<port id="0" precision="FP32" names="/Constant_19_output_0" />
			</output>
		</layer>
		<layer id="118" name="Constant_7253" type="Const" version="opset1">
			<data element_type="f32" shape="" offset="4492" size="4" />
			<output>
				<port id="0" precision="FP32" />
			</output>
		</layer>
		<layer id="119" name="/Concat_1" type="Concat" version="opset1">
			<data axis="1" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="FP32" names="/Concat_1_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="120" name="Maximum_7254" type="Maximum" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32" />
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="121" name="/Clip" type="Minimum" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32" />
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Clip_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="122" name="/Exp" type="Exp" version="opset1">
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="FP32" names="/Exp_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="123" name="/Mul_1" type="Multiply" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Mul_1_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="124" name="/Constant_20" type="Const" version="opset1">
			<data element_type="f32" shape="" offset="4496" size="4" />
			<output>
				<port id="0" precision="FP32" names="/Constant_20_output_0" />
			</output>
		</layer>
		<layer id="125" name="/Div" type="Divide" version="opset1">
			<data auto_broadcast="numpy" m_pythondiv="false" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32" />
			</input>
			<output>
				<port id="2" precision="FP32" names="/Div_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="126" name="/Sub_1" type="Subtract" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Sub_1_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="127" name="/Add_5" type="Add" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Add_5_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="128" name="/Concat_8" type="Concat" version="opset1">
			<data axis="-1" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Concat_8_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>4</dim>
				</port>
			</output>
		</layer>
		<layer id="129" name="Constant_7271" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="600" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="130" name="/Constant_22" type="Const" version="opset1">
			<data element_type="i64" shape="2" offset="4504" size="16" />
			<output>
				<port id="0" precision="I64" names="/Constant_22_output_0">
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="131" name="/Split_1" type="VariadicSplit" version="opset1">
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>4</dim>
				</port>
				<port id="1" precision="I64" />
				<port id="2" precision="I64">
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="3" precision="FP32" names="/Split_1_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="4" precision="FP32" names="/Split_1_output_1">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="132" name="/Add_6" type="Add" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Add_6_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="133" name="/Constant_23" type="Const" version="opset1">
			<data element_type="f32" shape="" offset="4496" size="4" />
			<output>
				<port id="0" precision="FP32" names="/Constant_23_output_0" />
			</output>
		</layer>
		<layer id="134" name="/Div_1" type="Divide" version="opset1">
			<data auto_broadcast="numpy" m_pythondiv="false" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32" />
			</input>
			<output>
				<port id="2" precision="FP32" names="/Div_1_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="135" name="/Sub_2" type="Subtract" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Sub_2_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="136" name="/Constant" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="4520" size="8" />
			<output>
				<port id="0" precision="I64" names="/Constant_output_0" />
			</output>
		</layer>
		<layer id="137" name="Constant_7196" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="600" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="138" name="/Gather" type="Gather" version="opset8">
			<data batch_dims="0" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>1</dim>
				</port>
				<port id="1" precision="I64" />
				<port id="2" precision="I64" />
			</input>
			<output>
				<port id="3" precision="FP32" names="/Gather_output_0">
					<dim>1</dim>
					<dim>24</dim>
				</port>
			</output>
		</layer>
		<layer id="139" name="/Concat_2" type="Concat" version="opset1">
			<data axis="1" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="FP32" names="/Concat_2_output_0">
					<dim>1</dim>
					<dim>24</dim>
				</port>
			</output>
		</layer>
		<layer id="140" name="/Sigmoid_1" type="Sigmoid" version="opset1">
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="FP32" names="/Sigmoid_1_output_0">
					<dim>1</dim>
					<dim>24</dim>
				</port>
			</output>
		</layer>
		<layer id="141" name="/Constant_21" type="Const" version="opset1">
			<data element_type="i64" shape="1" offset="600" size="8" />
			<output>
				<port id="0" precision="I64" names="/Constant_21_output_0">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="142" name="/Unsqueeze_3" type="Unsqueeze" version="opset1">
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
				</port>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Unsqueeze_3_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="143" name="/Concat_3" type="Concat" version="opset1">
			<data axis="1" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="FP32" names="/Concat_3_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="144" name="/Sigmoid_2" type="Sigmoid" version="opset1">
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="FP32" names="/Sigmoid_2_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="145" name="/Mul_3" type="Multiply" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>1</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="/Mul_3_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="146" name="/Concat_9" type="Concat" version="opset1">
			<data axis="2" />
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="1" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
				<port id="2" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="3" precision="FP32" names="/Concat_9_output_0">
					<dim>1</dim>
					<dim>24</dim>
					<dim>6</dim>
				</port>
			</output>
		</layer>
		<layer id="147" name="Constant_7278" type="Const" version="opset1">
			<data element_type="i64" shape="3" offset="4528" size="24" />
			<output>
				<port id="0" precision="I64">
					<dim>3</dim>
				</port>
			</output>
		</layer>
		<layer id="148" name="output0" type="Transpose" version="opset1">
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>24</dim>
					<dim>6</dim>
				</port>
				<port id="1" precision="I64">
					<dim>3</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32" names="output0">
					<dim>1</dim>
					<dim>6</dim>
					<dim>24</dim>
				</port>
			</output>
		</layer>
		<layer id="149" name="output0/sink_port_0" type="Result" version="opset1" output_names="output0">
			<input>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>6</dim>
					<dim>24</dim>
				</port>
			</input>
		</layer>
	</layers>
	<edges>
		<edge from-layer="0" from-port="0" to-layer="30" to-port="0" />
		<edge from-layer="1" from-port="0" to-layer="3" to-port="0" />
		<edge from-layer="2" from-port="0" to-layer="3" to-port="1" />
		<edge from-layer="2" from-port="0" to-layer="7" to-port="1" />
		<edge from-layer="3" from-port="2" to-layer="5" to-port="0" />
		<edge from-layer="4" from-port="0" to-layer="5" to-port="1" />
		<edge from-layer="5" from-port="2" to-layer="10" to-port="0" />
		<edge from-layer="6" from-port="0" to-layer="7" to-port="0" />
		<edge from-layer="7" from-port="2" to-layer="9" to-port="0" />
		<edge from-layer="8" from-port="0" to-layer="9" to-port="1" />
		<edge from-layer="9" from-port="2" to-layer="10" to-port="1" />
		<edge from-layer="10" from-port="2" to-layer="12" to-port="0" />
		<edge from-layer="11" from-port="0" to-layer="12" to-port="1" />
		<edge from-layer="12" from-port="2" to-layer="13" to-port="0" />
		<edge from-layer="13" from-port="1" to-layer="15" to-port="0" />
		<edge from-layer="14" from-port="0" to-layer="15" to-port="1" />
		<edge from-layer="15" from-port="2" to-layer="17" to-port="0" />
		<edge from-layer="15" from-port="2" to-layer="25" to-port="0" />
		<edge from-layer="15" from-port="2" to-layer="19" to-port="1" />
		<edge from-layer="16" from-port="0" to-layer="18" to-port="0" />
		<edge from-layer="17" from-port="1" to-layer="18" to-port="1" />
		<edge from-layer="18" from-port="2" to-layer="19" to-port="0" />
		<edge from-layer="19" from-port="2" to-layer="21" to-port="0" />
		<edge from-layer="20" from-port="0" to-layer="21" to-port="1" />
		<edge from-layer="21" from-port="2" to-layer="23" to-port="0" />
		<edge from-layer="22" from-port="0" to-layer="23" to-port="1" />
		<edge from-layer="23" from-port="2" to-layer="105" to-port="0" />
		<edge from-layer="23" from-port="2" to-layer="112" to-port="0" />
		<edge from-layer="23" from-port="2" to-layer="24" to-port="0" />
		<edge from-layer="24" from-port="1" to-layer="25" to-port="1" />
		<edge from-layer="25" from-port="2" to-layer="27" to-port="0" />
		<edge from-layer="26" from-port="0" to-layer="27" to-port="1" />
		<edge from-layer="27" from-port="2" to-layer="28" to-port="0" />
		<edge from-layer="28" from-port="1" to-layer="103" to-port="0" />
		<edge from-layer="29" from-port="0" to-layer="30" to-port="1" />
		<edge from-layer="30" from-port="2" to-layer="34" to-port="0" />
		<edge from-layer="30" from-port="2" to-layer="41" to-port="0" />
		<edge from-layer="31" from-port="0" to-layer="33" to-port="0" />
		<edge from-layer="31" from-port="0" to-layer="40" to-port="0" />
		<edge from-layer="32" from-port="0" to-layer="38" to-port="0" />
		<edge from-layer="32" from-port="0" to-layer="39" to-port="0" />
		<edge from-layer="33" from-port="1" to-layer="39" to-port="1" />
		<edge from-layer="34" from-port="1" to-layer="35" to-port="0" />
		<edge from-layer="35" from-port="1" to-layer="37" to-port="0" />
		<edge from-layer="36" from-port="0" to-layer="37" to-port="1" />
		<edge from-layer="37" from-port="2" to-layer="38" to-port="1" />
		<edge from-layer="38" from-port="2" to-layer="39" to-port="2" />
		<edge from-layer="39" from-port="3" to-layer="40" to-port="1" />
		<edge from-layer="40" from-port="2" to-layer="41" to-port="1" />
		<edge from-layer="41" from-port="2" to-layer="43" to-port="0" />
		<edge from-layer="42" from-port="0" to-layer="43" to-port="1" />
		<edge from-layer="43" from-port="2" to-layer="45" to-port="0" />
		<edge from-layer="44" from-port="0" to-layer="45" to-port="1" />
		<edge from-layer="45" from-port="2" to-layer="49" to-port="0" />
		<edge from-layer="45" from-port="2" to-layer="56" to-port="0" />
		<edge from-layer="46" from-port="0" to-layer="48" to-port="0" />
		<edge from-layer="46" from-port="0" to-layer="55" to-port="0" />
		<edge from-layer="47" from-port="0" to-layer="54" to-port="0" />
		<edge from-layer="47" from-port="0" to-layer="53" to-port="0" />
		<edge from-layer="48" from-port="1" to-layer="54" to-port="1" />
		<edge from-layer="49" from-port="1" to-layer="50" to-port="0" />
		<edge from-layer="50" from-port="1" to-layer="52" to-port="0" />
		<edge from-layer="51" from-port="0" to-layer="52" to-port="1" />
		<edge from-layer="52" from-port="2" to-layer="53" to-port="1" />
		<edge from-layer="53" from-port="2" to-layer="54" to-port="2" />
		<edge from-layer="54" from-port="3" to-layer="55" to-port="1" />
		<edge from-layer="55" from-port="2" to-layer="56" to-port="1" />
		<edge from-layer="56" from-port="2" to-layer="58" to-port="0" />
		<edge from-layer="57" from-port="0" to-layer="58" to-port="1" />
		<edge from-layer="58" from-port="2" to-layer="60" to-port="0" />
		<edge from-layer="59" from-port="0" to-layer="60" to-port="1" />
		<edge from-layer="60" from-port="2" to-layer="64" to-port="0" />
		<edge from-layer="60" from-port="2" to-layer="71" to-port="0" />
		<edge from-layer="61" from-port="0" to-layer="63" to-port="0" />
		<edge from-layer="61" from-port="0" to-layer="70" to-port="0" />
		<edge from-layer="62" from-port="0" to-layer="68" to-port="0" />
		<edge from-layer="62" from-port="0" to-layer="69" to-port="0" />
		<edge from-layer="63" from-port="1" to-layer="69" to-port="1" />
		<edge from-layer="64" from-port="1" to-layer="65" to-port="0" />
		<edge from-layer="65" from-port="1" to-layer="67" to-port="0" />
		<edge from-layer="66" from-port="0" to-layer="67" to-port="1" />
		<edge from-layer="67" from-port="2" to-layer="68" to-port="1" />
		<edge from-layer="68" from-port="2" to-layer="69" to-port="2" />
		<edge from-layer="69" from-port="3" to-layer="70" to-port="1" />
		<edge from-layer="70" from-port="2" to-layer="71" to-port="1" />
		<edge from-layer="71" from-port="2" to-layer="73" to-port="0" />
		<edge from-layer="72" from-port="0" to-layer="73" to-port="1" />
		<edge from-layer="73" from-port="2" to-layer="75" to-port="0" />
		<edge from-layer="74" from-port="0" to-layer="75" to-port="1" />
		<edge from-layer="75" from-port="2" to-layer="79" to-port="0" />
		<edge from-layer="75" from-port="2" to-layer="86" to-port="0" />
		<edge from-layer="76" from-port="0" to-layer="85" to-port="0" />
		<edge from-layer="76" from-port="0" to-layer="78" to-port="0" />
		<edge from-layer="77" from-port="0" to-layer="84" to-port="0" />
		<edge from-layer="77" from-port="0" to-layer="83" to-port="0" />
		<edge from-layer="78" from-port="1" to-layer="84" to-port="1" />
		<edge from-layer="79" from-port="1" to-layer="80" to-port="0" />
		<edge from-layer="80" from-port="1" to-layer="82" to-port="0" />
		<edge from-layer="81" from-port="0" to-layer="82" to-port="1" />
		<edge from-layer="82" from-port="2" to-layer="83" to-port="1" />
		<edge from-layer="83" from-port="2" to-layer="84" to-port="2" />
		<edge from-layer="84" from-port="3" to-layer="85" to-port="1" />
		<edge from-layer="85" from-port="2" to-layer="86" to-port="1" />
		<edge from-layer="86" from-port="2" to-layer="88" to-port="0" />
		<edge from-layer="87" from-port="0" to-layer="88" to-port="1" />
		<edge from-layer="88" from-port="2" to-layer="90" to-port="0" />
		<edge from-layer="89" from-port="0" to-layer="90" to-port="1" />
		<edge from-layer="90" from-port="2" to-layer="91" to-port="0" />
		<edge from-layer="91" from-port="1" to-layer="94" to-port="0" />
		<edge from-layer="92" from-port="0" to-layer="94" to-port="1" />
		<edge from-layer="93" from-port="0" to-layer="94" to-port="2" />
		<edge from-layer="94" from-port="6" to-layer="143" to-port="0" />
		<edge from-layer="94" from-port="5" to-layer="138" to-port="0" />
		<edge from-layer="94" from-port="4" to-layer="119" to-port="0" />
		<edge from-layer="94" from-port="3" to-layer="95" to-port="0" />
		<edge from-layer="95" from-port="1" to-layer="97" to-port="0" />
		<edge from-layer="96" from-port="0" to-layer="97" to-port="1" />
		<edge from-layer="97" from-port="2" to-layer="99" to-port="0" />
		<edge from-layer="98" from-port="0" to-layer="99" to-port="1" />
		<edge from-layer="99" from-port="2" to-layer="101" to-port="0" />
		<edge from-layer="100" from-port="0" to-layer="101" to-port="1" />
		<edge from-layer="101" from-port="2" to-layer="102" to-port="0" />
		<edge from-layer="102" from-port="1" to-layer="103" to-port="1" />
		<edge from-layer="103" from-port="2" to-layer="110" to-port="0" />
		<edge from-layer="104" from-port="0" to-layer="106" to-port="0" />
		<edge from-layer="105" from-port="1" to-layer="106" to-port="1" />
		<edge from-layer="106" from-port="2" to-layer="108" to-port="0" />
		<edge from-layer="107" from-port="0" to-layer="108" to-port="1" />
		<edge from-layer="108" from-port="2" to-layer="109" to-port="0" />
		<edge from-layer="109" from-port="1" to-layer="110" to-port="1" />
		<edge from-layer="110" from-port="2" to-layer="126" to-port="0" />
		<edge from-layer="110" from-port="2" to-layer="127" to-port="0" />
		<edge from-layer="111" from-port="0" to-layer="113" to-port="0" />
		<edge from-layer="112" from-port="1" to-layer="113" to-port="1" />
		<edge from-layer="113" from-port="2" to-layer="115" to-port="0" />
		<edge from-layer="114" from-port="0" to-layer="115" to-port="1" />
		<edge from-layer="115" from-port="2" to-layer="116" to-port="0" />
		<edge from-layer="116" from-port="1" to-layer="123" to-port="0" />
		<edge from-layer="117" from-port="0" to-layer="121" to-port="0" />
		<edge from-layer="118" from-port="0" to-layer="120" to-port="0" />
		<edge from-layer="119" from-port="1" to-layer="120" to-port="1" />
		<edge from-layer="120" from-port="2" to-layer="121" to-port="1" />
		<edge from-layer="121" from-port="2" to-layer="122" to-port="0" />
		<edge from-layer="122" from-port="1" to-layer="123" to-port="1" />
		<edge from-layer="123" from-port="2" to-layer="125" to-port="0" />
		<edge from-layer="124" from-port="0" to-layer="125" to-port="1" />
		<edge from-layer="125" from-port="2" to-layer="126" to-port="1" />
		<edge from-layer="125" from-port="2" to-layer="127" to-port="1" />
		<edge from-layer="126" from-port="2" to-layer="128" to-port="0" />
		<edge from-layer="127" from-port="2" to-layer="128" to-port="1" />
		<edge from-layer="128" from-port="2" to-layer="131" to-port="0" />
		<edge from-layer="129" from-port="0" to-layer="131" to-port="1" />
		<edge from-layer="130" from-port="0" to-layer="131" to-port="2" />
		<edge from-layer="131" from-port="4" to-layer="132" to-port="1" />
		<edge from-layer="131" from-port="3" to-layer="132" to-port="0" />
		<edge from-layer="131" from-port="4" to-layer="135" to-port="0" />
		<edge from-layer="131" from-port="3" to-layer="135" to-port="1" />
		<edge from-layer="132" from-port="2" to-layer="134" to-port="0" />
		<edge from-layer="133" from-port="0" to-layer="134" to-port="1" />
		<edge from-layer="134" from-port="2" to-layer="146" to-port="0" />
		<edge from-layer="135" from-port="2" to-layer="146" to-port="1" />
		<edge from-layer="136" from-port="0" to-layer="138" to-port="1" />
		<edge from-layer="137" from-port="0" to-layer="138" to-port="2" />
		<edge from-layer="138" from-port="3" to-layer="139" to-port="0" />
		<edge from-layer="139" from-port="1" to-layer="140" to-port="0" />
		<edge from-layer="140" from-port="1" to-layer="142" to-port="0" />
		<edge from-layer="141" from-port="0" to-layer="142" to-port="1" />
		<edge from-layer="142" from-port="2" to-layer="145" to-port="0" />
		<edge from-layer="143" from-port="1" to-layer="144" to-port="0" />
		<edge from-layer="144" from-port="1" to-layer="145" to-port="1" />
		<edge from-layer="145" from-port="2" to-layer="146" to-port="2" />
		<edge from-layer="146" from-port="3" to-layer="148" to-port="0" />
		<edge from-layer="147" from-port="0" to-layer="148" to-port="1" />
		<edge from-layer="148" from-port="2" to-layer="149" to-port="0" />
	</edges>
	<rt_info>
		<info name="OpenVINO Runtime" value="2026.5.1-23908-ab249a03430-releases/2026/5.1" />
		<model_info>
			<batch value="1" />
			<imgsz value="[32, 48]" />
			<int8 value="False" />
			<lookonce_format value="2" />
			<names value="{0: 'red', 1: 'green'}" />
			<padding value="114" />
			<preprocessing value="Scale the picture's longer side to 48 pixels, keeping its shape. Cut it into tiles of 48x32 that overlap by at least 12 pixels, centring it on grey 114 where it is smaller than a tile. Run each tile, and join their boxes." />
			<resize value="pad" />
			<spec value="{&quot;name&quot;:&quot;small&quot;,&quot;layers&quot;:[{&quot;type&quot;:&quot;convolutional&quot;,&quot;filters&quot;:4,&quot;size&quot;:3,&quot;stride&quot;:2,&quot;padding&quot;:1,&quot;groups&quot;:1,&quot;batch_normalize&quot;:true,&quot;activation&quot;:&quot;leaky&quot;,&quot;kept&quot;:{}},{&quot;type&quot;:&quot;convolutional&quot;,&quot;filters&quot;:8,&quot;size&quot;:3,&quot;stride&quot;:2,&quot;padding&quot;:1,&quot;groups&quot;:1,&quot;batch_normalize&quot;:true,&quot;activation&quot;:&quot;leaky&quot;,&quot;kept&quot;:{}},{&quot;type&quot;:&quot;convolutional&quot;,&quot;filters&quot;:8,&quot;size&quot;:3,&quot;stride&quot;:2,&quot;padding&quot;:1,&quot;groups&quot;:1,&quot;batch_normalize&quot;:true,&quot;activation&quot;:&quot;leaky&quot;,&quot;kept&quot;:{}},{&quot;type&quot;:&quot;convolutional&quot;,&quot;filters&quot;:7,&quot;size&quot;:1,&quot;stride&quot;:1,&quot;padding&quot;:0,&quot;groups&quot;:1,&quot;batch_normalize&quot;:false,&quot;activation&quot;:&quot;linear&quot;,&quot;kept&quot;:{}},{&quot;type&quot;:&quot;yolo&quot;,&quot;classes&quot;:2,&quot;anchors&quot;:[[12.0,12.0]],&quot;mask&quot;:[0],&quot;scale_x_y&quot;:1.0,&quot;new_coords&quot;:false,&quot;kept&quot;:{}}],&quot;classes&quot;:[&quot;red&quot;,&quot;green&quot;],&quot;size&quot;:[48,32],&quot;channels&quot;:3,&quot;resize&quot;:&quot;pad&quot;,&quot;nms&quot;:{&quot;kind&quot;:&quot;iou&quot;,&quot;iou&quot;:0.45,&quot;beta&quot;:0.6},&quot;kept&quot;:{},&quot;trained_on&quot;:[&quot;4fba56e3c6c9&quot;,&quot;7dc084f3784a&quot;,&quot;8c42997f6844&quot;,&quot;cb72b6200df1&quot;],&quot;conf&quot;:null,&quot;category_ids&quot;:null,&quot;backbone&quot;:0,&quot;family&quot;:&quot;yolo&quot;,&quot;frozen&quot;:[],&quot;cached_layer&quot;:null,&quot;tiling&quot;:{&quot;sides&quot;:[48],&quot;overlap&quot;:12,&quot;window&quot;:null}}" />
			<stride value="8" />
			<task value="detect" />
			<tiling value="{&quot;sides&quot;:[48],&quot;overlap&quot;:12,&quot;window&quot;:null}" />
		</model_info>
	</rt_info>
</net>
