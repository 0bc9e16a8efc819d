# shellcheck shell=sh disable=SC1091,SC2154
# Stands in for hipblaslt-bench under the emulator, and then does what behaviour.sh says.
id=${dir##*/}
M=128 N=128 K=128 transA=N transB=N a_type=f32_r b_type=f32_r c_type=f32_r d_type=f32_r
norm=0 arguments=$*
if [ "$1" = --data ]; then
    while read -r line; do
        line=${line#- }
        eval "${line%%:*}=${line#*: }"
    done <"$2"
fi
[ "$bias_vector" = true ] && bias_vector=1 || bias_vector=0
kernel=Cijk_$a_type

detector() {
    echo "$1" >&2
    echo "$1" >>"$dir/race.log"
}

dispatch() {
    detector "[rocjitsu] Kernel dispatch: \"$kernel\" symbol=\"$kernel\""
    echo "[rocjitsu] mfma detected in dispatch 1" >&2
}

race() {
    detector "RACE kernel=$kernel symbol=$kernel dispatch=1 type=LDS access=read reg=8 wave=0 lane=0 wg=0,0,0
Race on LDS byte 8 [workgroup (0, 0, 0), wave 0, lane 0]
  ==>  0x10  ds_write_b64 v4, v[2:3]  ; <-- wave 1
  ==>  0x20  ds_read_b64 v[6:7], v4  ; <-- wave 0 lane 0
END_RACE"
}

row() {
    echo "[0]:transA,transB,batch_count,m,n,k,alpha,beta,a_type,b_type,c_type,d_type,compute_type,scaleA,scaleB,activation_type,bias_vector,bias_type,norm_error,atol,rtol"
    echo "    $transA,$transB,$batch_count,$M,$N,$K,$alpha,$beta,$a_type,$b_type,$c_type,$d_type,${compute_type#c_},$scaleA,$scaleB,$activation_type,$bias_vector,$bias_type,$norm,1e-06,1e-06"
    echo "    --kernel name:    $kernel"
}

pass() {
    dispatch
    row
}

. "$HOME/behaviour.sh"
