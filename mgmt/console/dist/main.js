/* Built from mgmt/console/src by `npm run build`. It includes Preact:

The MIT License (MIT)

Copyright (c) 2015-present Jason Miller

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.
*/
var B,Ot,so,_e,ft,Je,qt,Ve,It,_t,gt,ro,Be=Symbol.for("pv"),Ke={},Ze=[],io=/^m(i|n|o|s|text|space)$/,Ft=Array.isArray,Ut=Ze.slice,xe=Object.assign;function ke(e){
e&&e.parentNode&&e.remove()}function ze(e,t,o,s,r){var i={type:e,props:t,key:o,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:Be,__v:r||++Ot,__i:-1,__u:0};return!r&&B.vnode&&B.
vnode(i),i}function _(e){return e.children}function Ge(e,t){this.props=e,this.context=t,this.__g=0}function Ce(e,t){if(t!=null){for(var o;t<e.__k.length;t++)if((o=e.__k[t])&&
o.__e)return o.__e;if(typeof e.type!="function"||e.props.__P)return null}return e.__&&Ce(e.__,e.__i+1)}function Rt(e){(8&e.__g||(e.__g|=8,_e.push(e),Je++))&&ft==
B.debounceRendering||((ft=B.debounceRendering)||queueMicrotask)(Ht)}function Ht(){try{for(var e,t,o,s,r,i,a,l=1;_e.length;)if(B.__k&&B.__k(),_e.length>l&&_e.sort(
qt),e=_e.shift(),l=_e.length,e&&8&e.__g&&(r=e.__P)&&(s=(t=e.__v).__e,i=[],a=[],(o=xe({constructor:Be},t)).__v=t.__v+1,B.vnode&&B.vnode(o),bt(r,o,t,e.__n,r.namespaceURI,
32&t.__u?[s]:null,i,s||Ce(t),32&t.__u,a),o.__v=t.__v,o.__.__k[o.__i]=o,zt(i,o,a),t.__=t.__e=null,o.__e!=s))for(;(o=o.__)&&o.__c&&!o.props.__P;)o.__e=null,o.__k.
some(function(m){return m&&(o.__e=m.__e)})}finally{(Je=_e.length)&&(ft||queueMicrotask)(Ht)}}function Qt(e,t,o,s,r,i,a,l,m,p,u){var h,f,c,g,M,y,x,E=s.__k||Ze;for(Ft(
t)||(t=[t]),m=ao(o,t,E,m,y=t.length),h=0;h<y;h++)(c=o.__k[h])!=null&&(f=~c.__i&&E[c.__i]||Ke,c.__i=h,x=bt(e,c,f,r,i,a,l,m,p,u),g=c.__e,(f.ref!=c.ref||8&f.__u)&&
(f.ref&&yt(f.ref,null,c,f),c.ref&&u.push(c.ref,c.__c||g,c)),M=M||g,!(4&c.__u)||c.__v&&m&&m==f.__e&&typeof c.type=="function"?typeof c.type=="function"&&x!==void 0?
m=x:g&&(m=g.nextSibling):m=jt(c,m,e,!f.__v),f.__&&(f.__=f.__e=null),c.__u&=-21);return o.__e=M,m}function ao(e,t,o,s,r){var i,a,l,m,p,u,h,f,c,g=o.length,M=g,y=0,
x=0,E=e.__k=Array(r);for(i=0;i<r;i++)(a=t[i])!=null&&typeof a!="boolean"&&typeof a!="function"?(typeof a!="object"||a.constructor===String?a=E[i]=ze(null,a):Ft(
a)?a=E[i]=ze(_,{children:a}):a.constructor===Be&&a.__b?a=E[i]=ze(a.type,a.props,a.key,a.ref,a.__v):E[i]=a,m=i+y,a.__=e,a.__b=e.__b+1,l=null,~(p=a.__i=lo(a,o,m,M))&&
(M--,(l=o[p])&&(l.__u|=2)),l&&l.__v?(a.__u|=16,p==m-1?y--:p==m+1?y++:p!=m&&(p>m?y--:y++,x=1)):(~p||(r>g?y--:r<g&&y++),typeof a.type!="function"&&(a.__u|=4))):E[i]=
null;if(x){for(u=[],h=[],i=0;i<r;i++)if((a=E[i])&&16&a.__u){for(y=0,f=u.length;y<f;)u[c=y+f>>1]<a.__i?y=c+1:f=c;u[y]=a.__i,h[i]=y+1}for(y=u.length;i--;)h[i]&&(h[i]==
y?y--:E[i].__u|=4)}if(M)for(i=0;i<g;i++)!(l=o[i])||2&l.__u||(l.__e==s&&(s=Ce(l)),vt(l,l));return s}function jt(e,t,o,s){var r,i,a,l,m;if(typeof e.type=="functio\
n"){if(e.props.__P)return t;if(r=e.__k)for(i=0;i<r.length;i++)(a=r[i])&&(a.__=e,t=jt(a,t,o,!1));return t}for(t&&!t.parentNode&&(t=Ce(e))&&!t.parentNode&&(t=null),
l=e.__e,m=t;m&&m.nodeType==8;)m=m.nextSibling;for(l!=m&&(!s&&o.moveBefore&&l.parentNode?o.moveBefore(l,t):o.insertBefore(l,t||null)),t=l;(t=t&&t.nextSibling)&&t.
nodeType==8&&!t.data.startsWith("$s"););return t}function lo(e,t,o,s){var r,i=e.key,a=e.type,l=t[o],m=l&&!(2&l.__u);if(l===null&&i==null||m&&i==l.key&&a==l.type)return o;if(s>(m?1:0)){for(r=o-1;r>=0;r--)if((l=
t[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r;for(r=o+1;r<t.length;r++)if((l=t[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r}return-1}function At(e,t,o){o==null&&
(o=""),t[0]=="-"?e.setProperty(t,o):e[t]=o}function je(e,t,o,s,r){var i,a;if(t=="style")if(typeof o=="string")e.style.cssText=o;else{if(typeof s=="string"&&(e.style.
cssText=s=""),s)for(t in s)o&&t in o||At(e.style,t);if(o)for(t in o)s&&o[t]===s[t]||At(e.style,t,o[t])}else if(t[0]=="o"&&t[1]=="n")typeof o!="function"&&(o=null),
(e.__e||(e.__e={}))[t]=o,o&&typeof s=="function"||(a=gt[t]||(gt[t]=co(t)),(e.__a||(e.__a={}))[t]=_t,i=t!=(t=t.replace(It,"$1")),(t=t.slice(2))[0]<"a"&&(t=t.toLowerCase()),
o?e.addEventListener(t,a,i):e.removeEventListener(t,a,i));else{if(r=="http://www.w3.org/2000/svg")t=t.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(t!=
"width"&&t!="height"&&t!="href"&&t!="list"&&t!="form"&&t!="tabIndex"&&t!="download"&&t!="rowSpan"&&t!="colSpan"&&t!="role"&&t!="popover"&&t in e)try{return void(e[t]=
o??"")}catch{}if(typeof o=="function")return;o==null||o===!1&&t[4]!="-"?e.removeAttribute(t):e.setAttribute(t,t=="popover"&&o==1?"":o)}}function co(e){return function(t){
var o=this.__e;if(o){if(o=o[e],t[Ve]==null)t[Ve]=_t++;else if(t[Ve]<this.__a[e])return;return o(B.event?B.event(t):t)}}}function bt(e,t,o,s,r,i,a,l,m,p){var u,h,
f,c,g,M,y,x,E,d,k,U,J,v,R,q,K,se,Q=t.type;if(t.constructor!==Be)return null;128&o.__u&&(m=32&o.__u,u=o.__c.__z)&&(t.__u|=m,h=i=[],u.nodeType==8?l=We(u,i):i.push(
u),l=i[0]||l),(u=B.__b)&&u(t);e:if(typeof Q=="function"){f=a.length;try{if(x=t.props,E=(u=Q.prototype)&&u.render,d=(u=Q.contextType)&&s[u.__c],k=u?d?d.props.value:
u.__:s,(c=o.__c)?(t.__c=c,2&c.__g&&(c.__g|=1)):(E?t.__c=c=new Q(x,k):(t.__c=c=new Ge(x,k),c.constructor=Q,c.render=mo),d&&d.sub(c),c.state||(c.state={}),c.__n=s,
c.__g|=8,c.__h=[],c.__k=[]),E&&(c.__s||(c.__s=c.state),Q.getDerivedStateFromProps&&(c.__s==c.state&&(c.__s=xe({},c.__s)),xe(c.__s,Q.getDerivedStateFromProps(x,c.
__s)))),g=c.props,M=c.state,c.__v=t,o.__c){if(x!==g&&E&&!Q.getDerivedStateFromProps&&c.componentWillReceiveProps&&c.componentWillReceiveProps(x,k),t.__v==o.__v&&
!(8&c.__g)||!(4&c.__g)&&c.shouldComponentUpdate&&c.shouldComponentUpdate(x,c.__s,k)===!1){t.__v!=o.__v&&(c.props=x,c.state=c.__s,c.__g&=-9),t.__e=o.__e,t.__k=o.
__k,t.__k.some(function(W){W&&(W.__=t)}),Ze.push.apply(c.__h,c.__k),c.__k=[],c.__h.length&&a.push(c),l=Ce(o);break e}c.componentWillUpdate&&c.componentWillUpdate(
x,c.__s,k),E&&c.componentDidUpdate&&c.__h.push(function(){c.componentDidUpdate(g,M,y)})}else E&&!Q.getDerivedStateFromProps&&c.componentWillMount&&c.componentWillMount(),
E&&c.componentDidMount&&c.__h.push(c.componentDidMount);c.context=k,c.props=x,c.__P=e,c.__g&=-5,U=B.__r,J=E?1:25;do c.__g&=-9,U&&U(t),u=c.render(c.props,c.state=
c.__s,c.context);while(8&c.__g&&--J);E&&(Ze.push.apply(c.__h,c.__k),c.__k=[]),c.state=c.__s,c.getChildContext&&(s=xe({},s,c.getChildContext())),E&&o.__c&&c.getSnapshotBeforeUpdate&&
(y=c.getSnapshotBeforeUpdate(g,M)),v=u&&u.type===_&&u.key==null?u.props.children:u,x.__P&&(u=l,r=(e=x.__P).namespaceURI,m=i=null,o.props&&o.props.__P!=e&&(o.__k.
some(function(W){W&&vt(W,W)}),o.__k=null),l=o.__k&&Ce(o,0)),l=Qt(e,v,t,o,s,r,i,a,l,m,p),x.__P&&(t.__e=null,l=u),t.__u&=-161,h&&h.some(ke),c.__h.length&&a.push(c),
1&c.__g&&(c.__g&=-4)}catch(W){if(a.length=f,t.__v=null,m||i)if(W&&W.then){if(t.__u|=128|m,i){for(~(K=i.indexOf(l||void 0))||(K=i.length);(se=i[K-1])&&se.nodeType==
8;)K--;for(;K<i.length;K++)if(se=i[K])if(i[K]=null,R){if(se==q)break}else{if(se.nodeType!=8)break;se.data.startsWith("$s")&&(q=We(R=se))}}if(!R){for(;l&&l.nodeType==
8&&l.nextSibling;)l=l.nextSibling;R=l}(u=We(R=t.__c.__z||(t.__c.__z=R)))?(t.__e=R,l=u):t.__e=l,l=l&&l.nextSibling}else i&&i.some(ke);else t.__e=o.__e;t.__k||(t.
__k=o.__k||[]),t.__k.some(function(ht){ht&&(ht.__=t)}),W&&W.then||Vt(t),(u=o.__c)&&u.__v!=t&&((t.__c=u).__v=t),B.__e(W,t,o)}}else l=t.__e=uo(o.__e,t,o,s,r,i,a,m,
p,e);return(u=B.diffed)&&u(t),l}function We(e,t){if(e&&e.nodeType==8&&e.data.startsWith("$s"))for(var o=1;e=e.nextSibling;){if(e.nodeType==8){if(e.data.startsWith(
"$s"))o++;else if(e.data.startsWith("/$s")&&!--o)return e}t&&t.push(e)}}function Vt(e){e&&(e.__c&&(e.__c.__g|=4),e.__k&&e.__k.some(Vt))}function zt(e,t,o){for(var s=0;s<
o.length;)yt(o[s++],o[s++],o[s++]);B.__c&&B.__c(t,e),e.some(function(r){try{e=r.__h,r.__h=[],e.some(function(i){i.call(r)})}catch(i){B.__e(i,r.__v)}})}function uo(e,t,o,s,r,i,a,l,m,p){
var u,h,f,c,g,M,y,x,E=o.props||Ke,d=t.props,k=t.type;if(k=="svg"?r="http://www.w3.org/2000/svg":k=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://w\
ww.w3.org/1999/xhtml"),i){for(u=0;u<i.length;u++)if((g=i[u])&&(k?g.localName==k:g.nodeType==3)){e=g,i[u]=null;break}}if(!e){if(x=p.ownerDocument||document,!k)return x.
createTextNode(d);e=x.createElementNS(r,k,d.is?d:p),l&&(B.__m&&B.__m(t,i),l=!1),i=null}if(k){if(p=k=="template"&&e.content||e,i=k=="textarea"&&d.defaultValue!=null?
null:i&&Ut.call(p.childNodes),!l&&i)for(E={},u=0;u<e.attributes.length;u++)E[(g=e.attributes[u]).name]=g.value;for(u in E)g=E[u],u=="dangerouslySetInnerHTML"?f=
g:u=="children"||u in d||u=="value"&&"defaultValue"in d||u=="checked"&&"defaultChecked"in d||je(e,u,null,g,r);for(u in d)g=d[u],u=="children"?c=g:u=="dangerousl\
ySetInnerHTML"?h=g:u=="value"?M=g:u=="checked"?y=g:l&&typeof g!="function"||E[u]===g||je(e,u,g,E[u],r);h?(l||f&&(h.__html==f.__html||h.__html==e.innerHTML)||(e.
innerHTML=h.__html),t.__k=[]):(f&&(e.textContent=""),(k=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&io.test(k))&&(r="http://www.w3.org/1999/xhtml"),
Qt(p,c,t,o,s,r,i,a,i?i[0]:o.__k&&Ce(o,0),l,m),i&&i.some(ke)),l&&k!="textarea"||(u="value",k=="progress"&&M==null?e.removeAttribute(u):M==null||M===e[u]&&(k!="pr\
ogress"||M)||je(e,u,M,E[u],r),u="checked",y!=null&&y!=e[u]&&je(e,u,y,E[u],r))}else E===d||l&&e.data==d||(e.data=d);return e}function yt(e,t,o,s){try{typeof e=="\
function"?t?t.__x=e(t)||1:s&&(s=s.__c||s.__e)&&(t=s.__x)&&(s.__x=null,typeof t=="function"?t():e(null)):e.current=t}catch(r){B.__e(r,o)}}function vt(e,t,o){var s,
r,i,a;if(B.unmount&&B.unmount(e),!(s=e.ref)||s.current&&s.current!=e.__e||yt(s,null,t,e),s=e.__c){if(s.componentWillUnmount)try{s.componentWillUnmount()}catch(l){
B.__e(l,t)}s.__P=s.__n=null}if(s=e.__k)for(a=0;a<s.length;a++)s[a]&&vt(s[a],t,typeof e.type!="function"||o&&!e.props.__P);o||((s=e.__c)&&(s=s.__z)&&(r=We(s,i=[]))&&
(s==e.__e&&i.some(ke),ke(r),ke(s)),ke(e.__e)),e.__e=e.__c=e.__=null}function mo(e,t,o){return this.constructor(e,o)}function Gt(e,t){var o,s,r,i;B.__&&B.__(e,t),
t.nodeType==9&&(t=t.documentElement),s=(o=e&&32&e.__u)?null:t.__k,t.__k=ze(_,{children:[e]}),r=[],i=[],bt(t,t.__k,s||Ke,Ke,t.namespaceURI,s?null:t.firstChild?Ut.
call(t.childNodes):null,r,s?s.__e:t.firstChild,o,i),zt(r,t.__k,i),t.__k.props.children=null}B={__e:function(e,t,o,s){for(var r,i,a;t=t.__;)if((r=t.__c)&&(t=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((a=(i=r.constructor)&&i.getDerivedStateFromError)&&r.setState(
i.getDerivedStateFromError(e)),r.componentDidCatch&&(r.componentDidCatch(e,s||{}),a=1),a&&8&r.__g)return void(r.__g|=2)}catch(l){e=l}}throw Je=0,e}},Ot=0,so=function(e){
return e!=null&&e.constructor===Be},Ge.prototype.setState=function(e,t){var o=this.__s;o&&o!=this.state||(o=this.__s=xe({},this.state)),typeof e=="function"&&(e=
e(xe({},o),this.props)),e&&(xe(o,e),this.__v&&(t&&this.__k.push(t),Rt(this)))},Ge.prototype.forceUpdate=function(e){this.__v&&(this.__g|=4,e&&this.__h.push(e),Rt(
this))},Ge.prototype.render=_,_e=[],Je=0,qt=function(e,t){return e.__v.__b-t.__v.__b},Ve=Symbol(),It=/(PointerCapture)$|Capture$/i,_t=0,gt={},ro=0;var tn,X,Wt,kt=Object.is,Ye=0,nn=[],Xe=[],H=B,Jt=H.__r,Kt=H.diffed,Zt=H.__c,Yt=H.unmount;function et(e){var t=tn++;H.__h&&H.__h(X,t,Ye||e),Ye=0;var o=X.__H||(X.
__H={__:[],__h:[]});return o.__[t]||(o.__[t]={})}function L(e){return Ye=1,po(sn,e)}function po(e,t,o){var s,r=et(2);return r.t=e,r.__c||(r.__=[o?o(t):sn(void 0,
t),function(i){var a=(r.__N||r.__)[0],l=r.t(a,i);kt(a,l)||(r.__N=[l,r.__[1]],r.__c.setState({}))}],r.__c=X,X.__f||(X.__f=!0,X.shouldComponentUpdate=(s=X.shouldComponentUpdate,
function(i,a,l){var m=this.__H;if(!m)return!0;var p=!1,u=this.props!=i;if(m.__.some(function(f){f.__N&&(p=!0,kt(f.__[0],f.__N[0])||(u=!0))}),s){var h=s.call(this,
i,a,l);return p?h||u:h}return!p||u}))),r.__}function z(e,t){var o=et(3);!H.__s&&Ct(o.__H,t)&&(o.__P=!0,o.__=e,o.u=t,X.__H.__h.push(o))}function tt(e,t){var o=et(
4);!H.__s&&Ct(o.__H,t)&&(o.__P=!1,o.__=e,o.u=t,X.__h.push(o))}function be(e){return Ye=5,ho(function(){return{current:e}},[])}function ho(e,t){var o=et(7);return Ct(o.__H,t)&&(o.__=e(),o.__H=t),o.__}function on(e){for(var t,o=[],s=function(){try{Le(t)}catch(r){e?H.__e(r,{__:(t=t.__P)&&t.__v}):(t.__c=function(){throw r},o.push(t))}};t=Xe.shift();)s();Xe=o}function fo(){
var e;do for(on(1);e=nn.shift();){var t=e.__H;if(e.__P&&t)try{t.__h.some(Le),t.__h.some(xt),t.__h=[]}catch(o){t.__h=[],H.__e(o,e.__v)}}while(Xe.length)}H.__k=on,
H.__r=function(e){Jt&&Jt(e);var t=e.__c,o=t.__H;o&&(X==t?t.__h=[]:(o.__h.some(Le),o.__h.some(xt)),o.__h=[],o.__.some(function(s){s.__N&&(s.__=s.__N),s.u=s.__N=void 0})),
X=t,tn=0},H.diffed=function(e){Kt&&Kt(e);var t=e.__c;t&&t.__H&&(t.__H.__h.length&&en(nn.push(t)),t.__H.__.some(function(o){o.u&&(o.__H=o.u)})),X=null},H.__c=function(e,t){
t.some(function(o){try{o.__h.some(Le),o.__h=o.__h.filter(function(s){return!s.__||xt(s)})}catch(s){o.__h=[function(){throw s}]}}),Zt&&Zt(e,t)},H.unmount=function(e){
Yt&&Yt(e);var t,o,s=e.__c;s&&s.__H&&(s.__H.__.some(function(r){try{if(r.__P&&r.__c){if(o===void 0){for(o=e.__;o&&(!o.__c||!o.__c.__P);)o=o.__;o=o&&o.__c}r.__P=o,
en(Xe.push(r))}else Le(r)}catch(i){t=i}}),s.__H=void 0,t&&H.__e(t,s.__v))};var Xt=typeof requestAnimationFrame=="function";function go(e){var t=function(){clearTimeout(
o),Xt&&cancelAnimationFrame(s),setTimeout(e)},o=setTimeout(t,35),s=Xt&&requestAnimationFrame(t)}function en(e){e!=1&&Wt==H.requestAnimationFrame||((Wt=H.requestAnimationFrame)||
go)(fo)}function Le(e){var t=e.__c;typeof t=="function"&&(e.__c=void 0,t())}function xt(e){e.__c=e.__()}function Ct(e,t){return!e||e.length!=t.length||t.some(function(o,s){
return!kt(o,e[s])})}function sn(e,t){return typeof t=="function"?t(e):t}var De=class extends Error{constructor(o,s,r){super(r.charAt(0).toUpperCase()+r.slice(1));this.status=o;this.word=s}status;word},Re=null,we=new EventTarget,wt=()=>we.
dispatchEvent(new Event("change")),nt=()=>Re,ot=(...e)=>e.some(t=>Re?.tags.includes(t)),ae=()=>ot("administrator"),de=()=>ot("administrator","monitoring");function st(e){
Re=e,we.dispatchEvent(new Event("session"))}function C(e,...t){return String.raw({raw:e},...t.map(encodeURIComponent))}async function rn(e,t,o){if(/\/\.\.?(\/|\?|$)/.
test(t))throw new De(0,"bad_name","a browser cannot ask for something named . or ..: use pillarctl");let s=o instanceof Blob?o:JSON.stringify(o),r={"x-csrf-toke\
n":Re?.token??"none"},i=await fetch(t,{method:e,headers:r,body:s}).catch(()=>{throw new De(0,"unreachable","cannot reach the management agent")});if(i.ok)return i;
let a=await i.json().catch(()=>null);throw Re&&a?.error==="not_authorized"&&st(null),new De(i.status,a?.error??"",a?.reason??`the agent answered ${i.status}`)}async function Ae(e,t,o){
return JSON.parse(await(await rn(e,t,o)).text()||"null")}var an=async e=>(await rn("GET",`api/${e}`)).blob();function ye(e,t){return Ae(t===void 0?"GET":"POST",
`api/${e}`,t)}function S(e,t,o){return Ae(e,`api/${t}`,o).finally(wt)}async function ln(){st(await Ae("GET","console/session").catch(()=>null))}async function cn(e,t){
st(await Ae("POST","console/session",{user:e,password:t}))}async function un(){await Ae("DELETE","console/session"),st(null)}function Se(e,t){let o=URL.createObjectURL(
new Blob([t],{type:"application/octet-stream"}));Object.assign(document.createElement("a"),{href:o,download:e}).click(),setTimeout(()=>URL.revokeObjectURL(o),6e4)}function N(e,t=3,o){let[s,r]=L({});return z(()=>{if(e===null)return r({});let[i,a]=[0,0],l=async()=>{let p=++a;clearTimeout(i);let u=await ye(e,o).then(f=>({value:f}),
f=>({error:f}));if(p!==a)return;let h=u.error&&(u.error.status===0||u.error.status>=500);r(f=>h?{...f,...u}:u),!document.hidden&&(t>0||h)&&(i=setTimeout(l,(t||3)*
1e3))},m=()=>{document.hidden||t===0||l()};return l(),we.addEventListener("change",l),document.addEventListener("visibilitychange",m),()=>{a=NaN,clearTimeout(i),
we.removeEventListener("change",l),document.removeEventListener("visibilitychange",m)}},[e,t,JSON.stringify(o)]),s}function Oe(e){let[t,o]=L(e);return z(()=>{let s=setTimeout(
()=>o(e),150);return()=>clearTimeout(s)},[e]),t}function rt(e,t){let[,o]=L(0);tt(()=>{let s=()=>o(r=>r+1);return e.addEventListener(t,s),()=>e.removeEventListener(
t,s)},[e,t])}function Z(){return N("vhosts?columns=name",0).value?.map(e=>e.name)??[]}var _o=new Intl.NumberFormat("en"),bo=new Intl.NumberFormat("en",{notation:"compact",maximumSignificantDigits:3}),w=e=>_o.format(Math.round(e)),$e=e=>bo.format(
e<10?Math.round(e*10)/10:Math.round(e)),le=e=>`${$e(e)}/s`,j=(e,t)=>`${w(e)} ${t}${e===1?"":"s"}`,ee=e=>e.charAt(0).toUpperCase()+e.slice(1).replaceAll("_"," "),
$t=e=>new Date(e*1e3).toLocaleDateString("en-GB",{dateStyle:"medium"}),te=e=>typeof e=="string"?e:JSON.stringify(e);function dn(e,t){let[o,s]=t.findLast(([,i])=>e>=
i)??t[0],r=e/s;return`${r<10?Math.round(r*10)/10:Math.round(r)} ${o}`}function G(e){return dn(e,["B","KiB","MiB","GiB","TiB"].map((t,o)=>[t,1024**o]))}function ne(e){
return e===0?"0 s":dn(e,[["\xB5s",1e-6],["ms",.001],["s",1],["min",60],["h",3600],["days",86400]])}function mn(e){let t=[];for(let o=0;o<e.length;o+=16){let s=[
...e.subarray(o,o+16)],r=s.map(a=>a.toString(16).padStart(2,"0")).join(" "),i=s.map(a=>a>=32&&a<127?String.fromCharCode(a):".").join("");t.push(`${o.toString(16).
padStart(8,"0")}  ${r.padEnd(47)}  ${i}`)}return t.join(`
`)}function pn(e){try{JSON.parse(e)}catch{return null}let t=0,o=()=>`
`+"  ".repeat(Math.min(t,40));return e.replace(/"(?:[^"\\]|\\.)*"|[[{]\s*[\]}]|[[\]{},:]|\s+/g,s=>s==="{"||s==="["?(t++,s+o()):s==="}"||s==="]"?(t--,o()+s):s===
","?s+o():s===":"?": ":s.startsWith('"')?s:s.replace(/\s+/,""))}var yo=Symbol.for("pv"),vo=0;function n(e,t,o,s,r,i){t||(t={});var a,l,m=t;if("ref"in m&&typeof e!="function")for(l in m={},t)l=="ref"?a=t[l]:m[l]=t[l];var p={type:e,props:m,key:o,ref:a,__k:null,
__:null,__b:0,__e:null,__c:null,constructor:yo,__v:--vo,__i:-1,__u:0};return(r||i)&&(p.__source=r,p.__self=i),B.vnode&&B.vnode(p),p}var ko={overview:"M3 12h4l3-8 4 16 3-8h4",queues:"M4 5h16v4H4zM4 12h16M4 16h16M4 20h16",exchanges:"M3 12h6m0 0 5-6h7M9 12l5 6h7M18 3l3 3-3 3M18 15l3 3-3 3",routing:"\
M3 9.5h5v5H3zM16 3h5v5h-5zM16 16h5v5h-5zM8 12h4m4-6.5h-4v13h4",connections:"M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",consumers:"M12 3v11m-4-4 4 4 4-4M4 1\
4v5a1 1 0 0 0 1 1h14a1 1 0 0 0 1-1v-5",users:"M8 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4 21c1-4 4-6 8-6s7 2 8 6",vhosts:"m12 3 9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5",policies:"\
M4 7h9m4 0h3M4 17h3m4 0h9M13 4h4v6h-4zM7 14h4v6H7z",certificates:"M12 3 4 6v6c0 4 3 8 8 9 5-1 8-5 8-9V6zm-3 9 2 2 4-4",links:"M10 14a4 4 0 0 0 6 0l3-3a4 4 0 0 0\
-6-6l-1 1M14 10a4 4 0 0 0-6 0l-3 3a4 4 0 0 0 6 6l1-1",group:"M4 4h16v6H4zM4 14h16v6H4zM8 7h.01M8 17h.01",system:"M7 7h10v10H7zM10 3v4m4-4v4m-4 10v4m4-4v4M3 10h4\
m-4 4h4m10-4h4m-4 4h4",good:"M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0m5 0 3 3 5-6",warn:"M12 4 2 20h20zm0 6v4m0 3h.01",bad:"M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0m9-4v5\
m0 3h.01",empty:"M3 13 6 5h12l3 8v6H3zm0 0h5l1 3h6l1-3h5",search:"M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0m12 5 5 5",theme:"M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10",leave:"\
M10 4H5v16h5m5-12 4 4-4 4m4-4H9",menu:"M4 7h16M4 12h16M4 17h16"};function me({name:e}){return n("svg",{class:"icon",viewBox:"0 0 24 24","aria-hidden":"true",children:n(
"path",{d:ko[e]})})}function A({title:e,parent:t,about:o,actions:s,children:r}){return z(()=>{document.title=`${e} \xB7 Pillarbox`},[e]),n(_,{children:[n("header",{class:"page-head",
children:[n("div",{children:[t&&n("a",{class:"parent",href:`#/${t.toLowerCase()}`,children:["\u2039 ",t]}),n("h1",{children:e}),o&&n("p",{class:"about",children:o})]}),
n("div",{class:"actions",children:s})]}),r]})}function P({title:e,actions:t,children:o}){return n("section",{class:"card","aria-label":e,children:[e&&n("header",
{children:[n("h2",{children:e}),n("div",{class:"actions",children:t})]}),o]})}var b=({kind:e,...t})=>n("button",{type:"button",class:`button ${e??""}`,...t});function D({
tone:e="plain",children:t}){return n("span",{class:`badge ${e}`,children:t})}function fe({of:e}){return n("span",{class:"flags",children:Object.keys(e).map(t=>e[t]?
n(D,{children:t}):null)})}function V({tone:e,title:t,children:o}){return n("div",{class:`notice ${e}`,role:e==="bad"?"alert":void 0,children:[n(me,{name:e}),n("\
p",{children:[n("strong",{children:t})," ",n("span",{children:o})]})]})}function T({icon:e="empty",title:t,children:o}){return n("div",{class:"empty",children:[
n(me,{name:e}),n("strong",{children:t}),o&&n("p",{children:o})]})}function O({from:e,children:t}){if(e.value!==void 0)return n(_,{children:t(e.value)});if(!e.error)
return n("div",{class:"loading",role:"status","aria-label":"Loading",children:[n("i",{}),n("i",{}),n("i",{})]});if(e.error.status===404)return n(T,{icon:"search",
title:"Not found",children:"It may have been deleted or closed."});let o=e.error.status===401?"You may not see this":"This could not be loaded";return n("div",{
role:"alert",children:n(T,{icon:"bad",title:o,children:e.error.message})})}function it({of:e}){return n("dl",{class:"stats",children:e.map(([t,o,s])=>n("div",{children:[
n("dt",{children:t}),n("dd",{children:[o,s&&n("small",{children:s})]})]}))})}function ce({of:e}){return n("dl",{class:"facts",children:e.map(([t,o])=>n("div",{children:[
n("dt",{children:t}),n("dd",{children:o??n(I,{})})]}))})}var I=()=>n("span",{class:"faint",children:"\u2014"});function oe({of:e}){let t=Object.entries(e).map(([
o,s])=>n("code",{children:[o,": ",te(s)]}));return t.length?n("span",{class:"flags",children:t}):n(I,{})}function at({label:e,options:t,value:o,onChange:s}){return n(
"div",{class:"choice",role:"group","aria-label":e,children:t.map(([r,i])=>n("button",{type:"button","aria-pressed":r===o,onClick:()=>s(r),children:i}))})}function qe({
label:e,options:t,value:o,onChange:s}){return n("select",{"aria-label":e,value:o,onChange:r=>s(r.currentTarget.value),children:t.map(([r,i])=>n("option",{value:r,
children:i}))})}var ge=e=>e||"(default)",Te=(e,t)=>C`exchanges/${e}/${t||"amq.default"}`;function ve({vhost:e,name:t}){return n("a",{class:"name",href:C`#/queues/${e}/${t}`,
children:t})}function Ie({vhost:e,name:t}){return n("a",{class:"name",href:`#/${Te(e,t)}`,children:ge(t)})}function Tt({name:e}){return n("a",{class:"name",href:C`#/connections/${e}`,
children:e.replace("->","\u2192")})}var Fe=class{constructor(t){this.form=t}form;text=t=>String(this.form.get(t)??"");flag=t=>this.form.has(t);file=t=>this.form.get(t);json=t=>Et(this.text(t),t)};
function Et(e,t){try{let o=JSON.parse(e.trim()||"{}");if(o instanceof Object&&!Array.isArray(o))return o}catch{}throw new Error(`The ${t} must be a JSON object,\
 such as {"name": "value"}`)}var hn=new EventTarget,pe={};function lt(e){Object.assign(pe,e),hn.dispatchEvent(new Event("change"))}var $=e=>lt({question:e});function Ee(e){
clearTimeout(pe.timer),lt({note:e,timer:setTimeout(()=>lt({note:void 0}),6e3)})}var he=e=>({name:"vhost",label:"Vhost",options:e});function re(e,t,o,s){return{name:e,
label:t,kind:"lines",hint:o,optional:!0,value:s&&JSON.stringify(s,null,2)}}function fn(){return rt(hn,"change"),z(()=>()=>{pe.question=pe.note=void 0},[]),n(_,{
children:[pe.question&&n(xo,{question:pe.question},pe.question),n("div",{role:"status",children:pe.note&&n("p",{class:"toast",children:pe.note})})]})}function xo({
question:e}){let t=be(null),[o,s]=L({});z(()=>t.current?.showModal(),[]);let r=async a=>{s({busy:!0});try{Ee(await e.submit(new Fe(new FormData(a)))),t.current?.
close()}catch(l){s({error:l.message})}};return n("dialog",{ref:t,"aria-labelledby":"question",onClose:()=>pe.question===e&&lt({question:void 0}),children:n("for\
m",{onSubmit:a=>(a.preventDefault(),o.busy||r(a.currentTarget)),children:[n("h2",{id:"question",children:e.title}),e.text&&n("p",{children:e.text}),e.fields?.map(
a=>n(Co,{field:a})),o.error&&n(V,{tone:"bad",title:o.error}),n("footer",{class:"actions",children:[n(b,{onClick:()=>t.current?.close(),children:o.busy?"Hide":"C\
ancel"}),n("button",{class:`button primary ${e.destroys?"danger":""}`,"aria-busy":o.busy,children:o.busy?"Working\u2026":e.action})]})]})})}function Co({field:{
name:e,label:t,kind:o,options:s,value:r,hint:i,optional:a}}){if(o==="checkbox")return n("label",{class:"check",children:[n("input",{type:"checkbox",name:e,defaultChecked:r===
!0})," ",t]});let l={name:e,id:`field-${e}`,required:!a,"aria-describedby":i&&`hint-${e}`},m=typeof r=="string"?r:"";return n("div",{class:"field",children:[n("\
label",{for:l.id,children:t}),s?n("select",{...l,children:s.map(p=>n("option",{value:p,defaultSelected:p===r,children:p}))}):o==="lines"?n("textarea",{...l,rows:Math.
min(10,Math.max(3,m.split(`
`).length)),spellcheck:!1,defaultValue:m}):o==="file"?n("input",{...l,type:"file"}):o==="password"?n("input",{...l,type:"password",autocomplete:"new-password"}):
n("input",{...l,type:"text",inputMode:o&&"numeric",autocomplete:"off",autocapitalize:"off",spellcheck:!1,defaultValue:m}),i&&n("small",{id:`hint-${e}`,children:i})]})}var wo=50;function ie({columns:e,rows:t,empty:o,order:s,onOrder:r}){if(t.length===0)return n(_,{children:o});let i=({title:a,sort:l,kind:m})=>{if(!l||!r)return n(
"th",{class:m,children:m==="buttons"?n("span",{class:"unseen",children:a}):a});let p=s?.field===l,u=p?!s.reverse:m?.includes("number")??!1;return n("th",{class:m,
"aria-sort":p?s.reverse?"descending":"ascending":void 0,children:n("button",{type:"button",onClick:()=>r({field:l,reverse:u}),children:a})})};return n("div",{class:"\
scroll",children:n("table",{children:[n("thead",{children:n("tr",{children:e.map(i)})}),n("tbody",{children:t.map(a=>n("tr",{children:e.map(({cell:l,kind:m})=>n(
"td",{class:m,children:l(a)}))}))})]})})}function F({address:e,columns:t,empty:o,search:s,vhosts:r=[]}){let[i,a]=L(""),[l,m]=L(""),[p,u]=L(),[h,f]=L(1),c=Oe(i),
[g,M]=[p?.field??"",`${p?.reverse??""}`],y=new URLSearchParams({page:`${h}`,page_size:`${wo}`,name:c,sort:g,sort_reverse:M}),x=N(`${e}${l&&`/${encodeURIComponent(
l)}`}?${y}`);z(()=>f(1),[c,l,p,x.error?.status===400]);let E=c?n(T,{icon:"search",title:`No ${s} match \u201C${c}\u201D`}):o;return n(_,{children:[s&&n("div",{class:"\
toolbar",children:[n("label",{class:"search",children:[n(me,{name:"search"}),n("input",{type:"search","aria-label":`Search ${s}`,placeholder:`Search ${s}`,value:i,
onInput:d=>a(d.currentTarget.value)}),n("kbd",{"aria-hidden":"true",children:"/"})]}),r.length>1&&n(qe,{label:"Vhost",value:l,onChange:m,options:[["","All vhost\
s"],...r.map(d=>[d,d])]}),x.value&&n("span",{class:"faint",children:[w(x.value.filtered_count)," of ",w(x.value.total_count)]})]}),n(O,{from:x,children:({items:d,
page_count:k})=>n(_,{children:[n(ie,{columns:t,rows:d,empty:E,order:p,onOrder:u}),k>1&&n("footer",{class:"toolbar",children:[n("span",{class:"faint",children:["\
Page ",w(h)," of ",w(k)]}),n(b,{disabled:h<=1,onClick:()=>f(h-1),children:"Previous"}),n(b,{disabled:h>=k,onClick:()=>f(h+1),children:"Next"})]})]})})]})}var ct="pillarbox/certificates";function gn(e){let t=Math.floor(((e??1/0)-Date.now()/1e3)/86400);return t<0?n(D,{tone:"bad",children:"Expired"}):t<30?n(D,{tone:"\
warn",children:[j(t,"day")," left"]}):n(D,{tone:"good",children:"Valid"})}var $o=[{title:"Use",cell:e=>n("span",{class:"name",children:e.name})},{title:"Subject",
kind:"extra",cell:e=>e.subject},{title:"State",cell:e=>gn(e.expires_at)},{title:"Expires",kind:"number",cell:e=>$t(e.expires_at)}],To=[{title:"User",cell:e=>n("\
span",{class:"name",children:e.user??n(I,{})})},{title:"Serial",kind:"extra",cell:e=>n("code",{children:e.serial})},{title:"State",cell:e=>e.revoked_at?n(D,{tone:"\
bad",children:"Revoked"}):gn(e.expires_at)},{title:"Expires",kind:"number extra",cell:e=>e.expires_at?$t(e.expires_at):n(I,{})},{title:"Actions",kind:"buttons",
cell:e=>!e.revoked_at&&n(b,{kind:"quiet",onClick:()=>Po(e),children:"Revoke"})}];function _n(){let e=N(ct,30);return n(A,{title:"Certificates",children:n(O,{from:e,
children:({own:t,clients:o})=>n(_,{children:[n(P,{title:"The broker's",actions:n(b,{onClick:So,children:"Install a certificate"}),children:n(ie,{columns:$o,rows:t,
empty:n(T,{icon:"certificates",title:"The broker has no certificate"})})}),n(P,{title:"Issued to clients",actions:n(b,{kind:"primary",onClick:Eo,children:"Issue\
 a certificate"}),children:n(ie,{columns:To,rows:o,empty:n(T,{icon:"certificates",title:"None issued yet",children:"A client with a certificate needs no passwor\
d."})})})]})})})}function Eo(){$({title:"Issue a client certificate",text:"You get one file with the certificate, its key and the authority's certificate. The b\
roker keeps no copy of the key.",action:"Issue and download",fields:[{name:"user",label:"User"},{name:"days",label:"Days",kind:"number",value:"365"}],async submit({
text:e}){let t={user:e("user"),days:e("days")},{certificate:o,key:s,ca:r}=await S("POST",`${ct}/clients`,t);return Se(`${t.user}.pem`,[o,s,r].join("")),`Issued \
a certificate for ${t.user}`}})}function So(){$({title:"Install a server certificate",text:"It replaces the present one for new connections, so clients must tru\
st its authority.",action:"Install",fields:[{name:"pem",label:"The chain and the key, in PEM",kind:"lines"}],submit:({text:e})=>S("PUT",`${ct}/server`,{pem:e("p\
em")}).then(()=>"Installed the certificate")})}function Po({serial:e,user:t}){$({title:`Revoke this certificate of ${t}?`,text:"Connections that showed it are c\
losed, and it is refused for good.",action:"Revoke",destroys:!0,submit:()=>S("DELETE",ct+C`/clients/${e}`).then(()=>"Revoked the certificate")})}var[ut,Pe,bn,yn,vn]=[168,62,16,8,26],Mo=[15,30,60,120,300,600,900,1800,3600,7200,14400,21600,43200],No=150;function Y({title:e,series:t,lines:o,format:s,span:r,
note:i}){let a=be(null),[l,m]=L(400),[p,u]=L();tt(()=>{let v=new ResizeObserver(()=>m(a.current?.clientWidth??400));return v.observe(a.current),()=>v.disconnect()},
[]);let h=o.map(([v])=>t?.names.indexOf(v)??-1),f=(t?.points??[]).map(([v,R])=>({time:v,values:h.map(q=>R[q]??null)})),c=f.at(-1)?.time??t?.now??0,g=Math.min(c-
30,Math.max(c-r,f[0]?.time??c)),M=Bo(Math.max(0,...f.flatMap(({values:v})=>v.map(R=>R??0))),s===G),y=v=>Pe+(v-g)/(c-g)*(l-Pe-bn),x=v=>ut-vn-v/M*(ut-yn-vn),E=v=>Math.
abs(y(v)-(p??l)),d=f.toSorted((v,R)=>E(v.time)-E(R.time))[0],k=v=>{let R=[];return f.forEach(({time:q,values:K},se)=>{let[Q,W]=[K[v],f[se-1]];if(Q==null||q<g)return;
(!(W?.values[v]!=null&&q-W.time<=Math.max(No,r/50))||R.length===0)&&R.push([]),R.at(-1).push([y(q),x(Q)])}),R},U=Mo.find(v=>y(g+v)-Pe>84)??43200,J=[];for(let v=Math.
ceil(g/U)*U;y(v)<l-28;v+=U)J.push(v);return n("section",{class:"card chart","aria-label":e,children:[n("header",{children:[n("h2",{children:e}),n("span",{class:"\
faint",children:p!==void 0&&d?kn(d.time,!0):i})]}),n("ul",{class:"legend",children:o.map(([,v],R)=>{let q=d?.values[R];return n("li",{class:`line-${R}`,children:[
v," ",n("b",{children:q==null?"\u2014":s(q)})]})})}),n("div",{ref:a,onPointerLeave:()=>u(void 0),onPointerMove:v=>u(v.clientX-v.currentTarget.getBoundingClientRect().
left),children:n("svg",{width:l,height:ut,"aria-hidden":"true",children:[[0,M/2,M].map(v=>n(_,{children:[n("path",{class:"grid",d:`M${Pe} ${x(v)}H${l-bn}`}),n("\
text",{x:Pe-8,y:x(v)+4,"text-anchor":"end",children:s(v)})]})),f.length<2?n("text",{x:(l+Pe)/2,y:x(M*.72),"text-anchor":"middle",children:t?"Collecting figures\u2026":
"No figures yet"}):J.map(v=>n("text",{x:y(v),y:ut-8,"text-anchor":"middle",children:kn(v,U<60)})),o.map((v,R)=>n("g",{class:`line-${R}`,children:k(R).map(q=>n(_,
{children:[R===0&&n("path",{class:"area",d:`M${q[0][0]} ${x(0)}L${q.join(" ")}V${x(0)}z`}),n("path",{class:"stroke",d:`M${q[0]}L${q.join(" ")}`})]}))})).reverse(),
p!==void 0&&d&&n("path",{class:"cursor",d:`M${y(d.time)} ${yn}V${x(0)}`})]})})]})}function kn(e,t){return new Date(e*1e3).toLocaleTimeString("en-GB",{timeStyle:t?
"medium":"short"})}function Bo(e,t){if(t)return 2**Math.ceil(Math.log2(Math.max(e,2)));if(e===0)return 2;let o=10**Math.floor(Math.log10(e));return o*([2,3,4,6,
8].find(s=>s*o>=e)??10)}var Lo=1e4;function Ue({consumers:e,oldest_message_age_ms:t,message_stats:o,messages_ready_details:s}){let r=o.ack_details.rate>0||s.rate<-1,i=o.deliver_get_details.
rate-o.redeliver_details.rate;return e>0&&(t??0)>Lo&&!r&&i<.1}function St({queue:e}){let{publish_details:t,deliver_get_details:o}=e.message_stats;return Ue(e)?n(
D,{tone:"bad",children:"Stuck"}):e.consumers===0&&e.messages_ready>0?n(D,{tone:"warn",children:"No consumers"}):t.rate+o.rate>0?n(D,{tone:"good",children:"Flowi\
ng"}):n(D,{children:"Idle"})}function He(e){return e?[{title:"Vhost",sort:"vhost",kind:"extra",cell:t=>t.vhost}]:[]}var ue=({rate:e})=>e>0?le(e):n(I,{});function Pt(e){
let t=({oldest_message_age_ms:o})=>o===null?n(I,{}):ne(o/1e3);return[{title:"Queue",sort:"name",cell:o=>n(ve,{vhost:o.vhost,name:o.name})},...He(e),{title:"Stat\
e",cell:o=>n(St,{queue:o})},{title:"Ready",sort:"messages_ready",kind:"number",cell:o=>w(o.messages_ready)},{title:"Unacked",sort:"messages_unacknowledged",kind:"\
number extra",cell:o=>w(o.messages_unacknowledged)},{title:"Oldest",sort:"oldest_message_age_ms",kind:"number extra",cell:t},{title:"Consumers",sort:"consumers",
kind:"number extra",cell:o=>w(o.consumers)},{title:"In",sort:"message_stats.publish_details.rate",kind:"number extra",cell:o=>ue(o.message_stats.publish_details)},
{title:"Out",sort:"message_stats.deliver_get_details.rate",kind:"number extra",cell:o=>ue(o.message_stats.deliver_get_details)}]}function xn(){let e=Z(),t=()=>$(
{title:"New queue",action:"Create queue",fields:[{name:"name",label:"Name"},he(e),{name:"durable",label:"Durable: it outlives a restart",kind:"checkbox",value:!0},
{name:"auto_delete",label:"Delete it when its last consumer leaves",kind:"checkbox"},re("arguments","Arguments",'Such as {"x-dead-letter-exchange": "dead", "x-m\
ax-length": 10000}')],async submit({text:o,flag:s,json:r}){let i={durable:s("durable"),auto_delete:s("auto_delete"),arguments:r("arguments")};return await S("PU\
T",C`queues/${o("vhost")}/${o("name")}`,i),`Created queue ${o("name")}`}});return n(A,{title:"Queues",actions:n(b,{kind:"primary",disabled:!e.length,onClick:t,children:"\
New queue"}),children:n(P,{children:n(F,{address:"queues",search:"queues",vhosts:e,columns:Pt(e.length>1),empty:n(T,{title:"No queues yet",children:"Application\
s declare their own, or you can make one here."})})})})}var Cn=e=>n(D,{tone:e.state==="running"?"good":"warn",children:ee(e.state)}),wn=e=>e.user_provided_name==null?null:te(e.user_provided_name),Do=[{title:"Connecti\
on",sort:"name",cell:e=>n(_,{children:[n(Tt,{name:e.name})," ",n("span",{class:"faint",children:wn(e)})]})},{title:"User",sort:"user",cell:e=>e.user??n(I,{})},{
title:"State",sort:"state",cell:Cn},{title:"Protocol",sort:"protocol",kind:"extra",cell:e=>n(_,{children:[e.protocol," ",n(fe,{of:{TLS:e.ssl_protocol}})]})},{title:"\
Channels",sort:"channels",kind:"number extra",cell:e=>w(e.channels)},{title:"Publishes",sort:"message_stats.publish_details.rate",kind:"number extra",cell:e=>ue(
e.message_stats.publish_details)},{title:"Receives",sort:"message_stats.deliver_get_details.rate",kind:"number extra",cell:e=>ue(e.message_stats.deliver_get_details)}],
Ro=[{title:"Channel",cell:e=>e.number},{title:"Mode",kind:"extra",cell:({confirm:e,transactional:t})=>n(fe,{of:{confirms:e,transactional:t,plain:!e&&!t}})},{title:"\
Consumers",kind:"number",cell:e=>w(e.consumer_count)},{title:"Prefetch",kind:"number extra",cell:e=>e.prefetch_count||n(I,{})},{title:"Unacked",kind:"number",cell:e=>w(
e.messages_unacknowledged)},{title:"Unconfirmed",kind:"number extra",cell:e=>w(e.messages_unconfirmed)}];function Ao({stalled:e,active:t,prefetch_count:o,messages_unacknowledged:s}){
return e?n(D,{tone:"warn",children:"Not reading"}):o>0&&s>=o?n(D,{tone:"warn",children:"Full"}):t?n(D,{tone:"good",children:"Active"}):n(D,{children:"Standing b\
y"})}var Mt=[{title:"Consumer",sort:"consumer_tag",cell:e=>n("span",{class:"name",children:e.consumer_tag})},{title:"State",cell:Ao},{title:"Connection",sort:"c\
hannel_details.connection_name",kind:"extra",cell:e=>n(Tt,{name:e.channel_details.connection_name})},{title:"Prefetch",sort:"prefetch_count",kind:"number extra",
cell:e=>e.ack_required?e.prefetch_count||n(I,{}):"no acks"},{title:"Unacked",sort:"messages_unacknowledged",kind:"number extra",cell:e=>w(e.messages_unacknowledged)},
{title:"Actions",kind:"buttons",cell:e=>n(b,{kind:"quiet",onClick:()=>Sn(e.channel_details.connection_name),children:"Disconnect"})}];function $n(){return n(A,{
title:"Connections",children:n(P,{children:n(F,{address:"connections",search:"connections",columns:Do,empty:n(T,{icon:"connections",title:"No client is connecte\
d"})})})})}function Tn(){let e={title:"Queue",sort:"queue.name",cell:t=>n(ve,{...t.queue})};return n(A,{title:"Consumers",children:n(P,{children:n(F,{address:"c\
onsumers",search:"consumers",vhosts:Z(),columns:Mt.toSpliced(1,0,e),empty:n(T,{icon:"consumers",title:"Nobody is consuming"})})})})}function En({name:e}){let t=C`connections/${e}`,
o=N(t),s=N(`pillarbox/history/${t}`).value,r=o.value;return n(A,{title:e.replace("->","\u2192"),parent:"Connections",about:r&&n(_,{children:[Cn(r)," ",wn(r)]}),
actions:r&&n(b,{kind:"danger",onClick:()=>Sn(e),children:"Close connection"}),children:n(O,{from:o,children:i=>n(_,{children:[n("div",{class:"columns",children:[
n(Y,{title:"Messages",series:s,span:1800,format:le,lines:[["published","Published"],["delivered","Received"]]}),n(Y,{title:"Bytes a second",series:s,span:1800,format:G,
lines:[["bytes_in","From the client"],["bytes_out","To the client"]]})]}),n(P,{title:"Channels",children:n(F,{address:`${t}/channels`,columns:Ro,empty:n(T,{title:"\
No channels"})})}),n(P,{title:"Details",children:n(ce,{of:[["User",i.user],["Vhost",i.vhost],["Protocol",`${i.protocol}, ${i.ssl_protocol??"unencrypted"}`],["Po\
rt's role",i.role],["Heartbeat",i.timeout?ne(i.timeout):null],["Connected",new Date(i.connected_at).toLocaleString("en-GB")],["Client",n(oe,{of:i.client_properties})]]})})]})})})}
function Sn(e){$({title:"Close this connection?",text:`The client at ${e.split(" ")[0]} is cut off. Messages that it holds go back to their queues, and its excl\
usive queues are deleted.`,action:"Close connection",destroys:!0,submit:()=>S("DELETE",C`connections/${e}`).then(()=>"Closed the connection")})}var Oo=[{title:"From",sort:"source",cell:({vhost:e,source:t})=>n(Ie,{vhost:e,name:t})},{title:"Key",sort:"routing_key",cell:({routing_key:e})=>e?n("code",{children:e}):
n(I,{})},{title:"Arguments",kind:"extra",cell:e=>n(oe,{of:e.arguments})},{title:"To",sort:"destination",cell:({vhost:e,destination:t,destination_type:o})=>o==="\
queue"?n(ve,{vhost:e,name:t}):n(_,{children:[n(Ie,{vhost:e,name:t})," ",n(D,{children:"exchange"})]})},{title:"Actions",kind:"buttons",cell:e=>e.source&&n(b,{kind:"\
quiet",onClick:()=>qo(e),children:"Unbind"})}];function Qe({title:e,vhost:t,address:o,queue:s,source:r}){let i=s?[{name:"source",label:"From exchange"}]:[{name:"\
kind",label:"To",options:["queue","exchange"]},{name:"destination",label:"Named"}];return n(P,{title:e,actions:(s||r)&&n(b,{onClick:()=>$({title:"New binding",action:"\
Bind",fields:[...i,{name:"key",label:"Routing key",optional:!0},re("arguments","Arguments",'Such as {"x-match": "any", "region": "eu"}')],async submit({text:l,json:m}){
let p=Pn(t,r??l("source"),l("kind")||"queue",s??l("destination"));return await S("POST",p,{routing_key:l("key"),arguments:m("arguments")}),"Added the binding"}}),
children:"New binding"}),children:n(F,{address:o,columns:Oo,empty:n(T,{icon:"routing",title:"No bindings"})})})}function Pn(e,t,o,s){return C`bindings/${e}/e/${t}/${o.
charAt(0)}/${s}`}function qo({vhost:e,source:t,destination:o,destination_type:s,routing_key:r,properties_key:i}){let a=Pn(e,t,s,o)+C`/${i}`;$({title:"Remove thi\
s binding?",text:`${t} will stop sending messages to ${o} by the key \u201C${r}\u201D.`,action:"Unbind",destroys:!0,submit:()=>S("DELETE",a).then(()=>"Removed t\
he binding")})}var Mn=({durable:e,internal:t,auto_delete:o})=>n(fe,{of:{durable:e,internal:t,"auto-delete":o}});function Nn(){let e=Z(),t=[{title:"Exchange",sort:"name",cell:({
vhost:s,name:r})=>n(Ie,{vhost:s,name:r})},...He(e.length>1),{title:"Type",sort:"type",cell:s=>s.type},{title:"Features",kind:"extra",cell:Mn},{title:"Bindings",
sort:"bindings",kind:"number extra",cell:s=>w(s.bindings)},{title:"In",sort:"message_stats.publish_in_details.rate",kind:"number",cell:s=>ue(s.message_stats.publish_in_details)},
{title:"Out",sort:"message_stats.publish_out_details.rate",kind:"number extra",cell:s=>ue(s.message_stats.publish_out_details)}],o=()=>$({title:"New exchange",action:"\
Create exchange",fields:[{name:"name",label:"Name"},he(e),{name:"type",label:"Type",value:"topic",hint:"direct, fanout, topic, headers, or an x- type such as x-\
consistent-hash"},{name:"durable",label:"Durable: it outlives a restart",kind:"checkbox",value:!0},{name:"internal",label:"Internal: only other exchanges send t\
o it",kind:"checkbox"},re("arguments","Arguments",'Such as {"alternate-exchange": "unrouted"}')],async submit({text:s,flag:r,json:i}){let a={type:s("type"),durable:r(
"durable"),internal:r("internal"),arguments:i("arguments")};return await S("PUT",Te(s("vhost"),s("name")),a),`Created exchange ${s("name")}`}});return n(A,{title:"\
Exchanges",actions:n(b,{kind:"primary",disabled:!e.length,onClick:o,children:"New exchange"}),children:n(P,{children:n(F,{address:"exchanges",search:"exchanges",
vhosts:e,columns:t,empty:n(T,{title:"No exchanges"})})})})}function Bn({vhost:e,name:t}){let o=Te(e,t),s=N(o),r=N(`pillarbox/history/${o}`).value,i=s.value,a=()=>$(
{title:`Delete ${t}?`,text:"Its bindings go with it, and publishing to it will fail. Queues keep their messages.",action:"Delete",destroys:!0,async submit(){return await S(
"DELETE",o),location.hash="#/exchanges",`Deleted exchange ${t}`}}),l=i&&n(_,{children:[n("a",{class:"button",href:C`#/routing/${e}/${i.name}`,children:"Show rou\
ting"}),!i.internal&&n(b,{onClick:()=>Nt(e,i.name,""),children:"Publish"}),!t.startsWith("amq.")&&n(b,{kind:"danger",onClick:a,children:"Delete exchange"})]}),m=i&&
n(_,{children:[n(D,{children:i.type}),n(D,{children:["vhost ",e]}),Mn(i)]});return n(A,{title:ge(i?.name??t),parent:"Exchanges",about:m,actions:l,children:n(O,{
from:s,children:p=>n(_,{children:[n("div",{class:"columns",children:[n(Y,{title:"Rates",series:r,span:1800,format:le,lines:[["in","In"],["out","Out"]]}),n(P,{title:"\
Details",children:n(ce,{of:[["Messages in",w(p.message_stats.publish_in)],["Messages out",w(p.message_stats.publish_out)],["Arguments",n(oe,{of:p.arguments})],[
"Policy",p.policy]]})})]}),n(Qe,{title:"Sends to",vhost:e,address:`${o}/bindings/source`,source:p.name}),p.name&&n(Qe,{title:"Receives from",vhost:e,address:`${o}\
/bindings/destination`})]})})})}function Nt(e,t,o){$({title:`Publish to ${t||o||"the default exchange"}`,action:"Publish",fields:[...o?[]:[{name:"key",label:"Ro\
uting key",optional:!0}],{name:"body",label:"Body",kind:"lines",optional:!0},re("headers","Headers",'Such as {"region": "eu"}'),re("properties","Properties",'Su\
ch as {"content_type": "application/json"}'),{name:"persistent",label:"Persistent",kind:"checkbox",value:!0}],async submit({text:s,flag:r,json:i}){let a={delivery_mode:r(
"persistent")?2:1,headers:i("headers"),...i("properties")},l={routing_key:o||s("key"),payload:s("body"),payload_encoding:"string",properties:a},{routed:m}=await S(
"POST",`${Te(e,t)}/publish`,l);if(!m)throw new Error("No queue took the message, so it was dropped");return"Published the message"}})}function Ln(){return n(A,{title:"HA group",children:n(P,{children:n(T,{icon:"group",title:"This broker runs alone"})})})}var Io={starting:"plain",running:"good",blocked:"warn",down:"bad"},Dn="amqp:// is this broker. Another is amqps://user:password@host:port/vhost.",Rn=({uri:e,queue:t,
exchange:o})=>n(_,{children:[t??o,n("small",{children:/^\w+:\/\/[^/]/.test(e)?e:"this broker"})]}),Fo=[{title:"Link",cell:({name:e,kind:t})=>n(_,{children:[n("s\
pan",{class:"name",children:e}),n("small",{children:t==="shovel"?t:`federated ${t}`})]})},{title:"From",kind:"extra",cell:e=>Rn(e.source)},{title:"To",kind:"ext\
ra",cell:e=>Rn(e.destination)},{title:"State",cell:({state:e,problem:t})=>n(_,{children:[n(D,{tone:Io[e],children:ee(e)}),n("small",{children:t})]})},{title:"Fo\
rwarded",kind:"number extra",cell:e=>w(e.forwarded)},{title:"Actions",kind:"buttons",cell:e=>ae()&&n(b,{kind:"quiet",onClick:()=>Ho(e),children:"Reconnect"})}],
Uo=[{title:"Name",cell:({name:e,vhost:t})=>n(_,{children:[n("span",{class:"name",children:e}),n("small",{children:["vhost ",t]})]})},{title:"Kind",cell:({component:e,
status:t})=>n(_,{children:[e,n("small",{children:t.problem})]})},{title:"Settings",kind:"extra",cell:({value:e})=>n(oe,{of:{...e}})},{title:"Actions",kind:"butt\
ons",cell:e=>n(b,{kind:"quiet",onClick:()=>Qo(e),children:"Delete"})}];function An(){let e=Z(),t=N("pillarbox/links"),o=(a,l,m,p)=>()=>$({title:`New ${l}`,text:m,
action:"Create",fields:[{name:"name",label:"Name"},he(e),...p,re("settings","More settings","Any other fields of the parameter, in JSON")],async submit({text:u,
json:h}){let f={...Object.fromEntries(p.map(({name:c})=>[c,u(c)])),...h("settings")};return await S("PUT",C`parameters/${a}/${u("vhost")}/${u("name")}`,{value:f}),
`Created ${l} ${u("name")}`}}),s=o("shovel","shovel","It moves every message from one queue to another, and loses none.",[{name:"src-uri",label:"From broker",value:"\
amqp://",hint:Dn},{name:"src-queue",label:"From queue"},{name:"dest-uri",label:"To broker",value:"amqp://"},{name:"dest-queue",label:"To queue"}]),r=o("federati\
on-upstream","upstream","A policy with federation-upstream then chooses the exchanges and queues that draw from it.",[{name:"uri",label:"Broker",hint:Dn}]),i=ae()&&
e.length>0&&n(_,{children:[n(b,{onClick:r,children:"New upstream"}),n(b,{kind:"primary",onClick:s,children:"New shovel"})]});return n(A,{title:"Links",about:"Sh\
ovels and federation carry messages between brokers.",actions:i,children:[n(P,{title:"State",children:n(O,{from:t,children:a=>n(ie,{columns:Fo,rows:a,empty:n(T,
{icon:"links",title:"No links yet"})})})}),ae()&&n(P,{title:"Parameters",children:n(F,{address:"parameters",columns:Uo,empty:n(T,{icon:"policies",title:"No shov\
els, upstreams or push subscriptions"})})})]})}function Ho({vhost:e,name:t}){$({title:`Reconnect ${t}?`,text:"Messages that are on their way may be sent twice.",
action:"Reconnect",submit:()=>S("DELETE",C`shovels/vhost/${e}/${t}/restart`).then(()=>`Reconnecting ${t}`)})}function Qo({component:e,vhost:t,name:o}){$({title:`\
Delete ${o}?`,text:"Messages stop flowing through it.",action:"Delete",destroys:!0,submit:()=>S("DELETE",C`parameters/${e}/${t}/${o}`).then(()=>`Deleted ${o}`)})}function On(){let[e,t]=L({}),o=be(null);z(()=>{document.title="Log in \xB7 Pillarbox",document.activeElement===document.body&&o.current?.focus()},[]);let s=r=>{
let i=new Fe(new FormData(r));t({busy:!0}),cn(i.text("user"),i.text("password")).catch(a=>t({error:a.message}))};return n("main",{class:"login",children:n("form",
{class:"card",onSubmit:r=>(r.preventDefault(),e.busy||s(r.currentTarget)),children:[n("img",{src:"console/icon.svg",alt:""}),n("h1",{children:"Log in to Pillarb\
ox"}),n("p",{children:location.host}),n("label",{class:"field",children:["User",n("input",{ref:o,name:"user",autocomplete:"username",autocapitalize:"off",required:!0})]}),
n("label",{class:"field",children:["Password",n("input",{name:"password",type:"password",autocomplete:"current-password",required:!0})]}),e.error&&n(V,{tone:"ba\
d",title:e.error}),n("button",{class:"button primary","aria-busy":e.busy,children:"Log in"})]})})}var jo=[[600,"10 min"],[3600,"1 hour"],[21600,"6 hours"],[86400,"1 day"]],Vo="queues?page=1&page_size=100&sort=oldest_message_age_ms&sort_reverse=true";function qn(){
let[e,t]=L(600),o=N("overview",2),s=N(de()?"pillarbox/status":null,2).value,r=N(de()?`pillarbox/history?seconds=${e}`:null,2).value,i=N(Vo),a=(i.value?.items??[]).
filter(u=>u.messages_ready>0),l=a.filter(Ue),m=o.value&&`${o.value.cluster_name} \xB7 version ${o.value.product_version}`,p={series:r,span:e};return n(A,{title:"\
Overview",about:m&&m+(s?` \xB7 up ${ne(s.uptime_seconds)}`:""),actions:de()&&n(at,{label:"Span of the charts",options:jo,value:e,onChange:t}),children:[n(O,{from:o,
children:({message_stats:u,queue_totals:h,object_totals:f})=>n(_,{children:[!o.error&&i.value&&n(zo,{status:s,stuck:l}),n(it,{of:[["Published",$e(u.publish_details.
rate),"/s"],["Delivered",$e(u.deliver_get_details.rate),"/s"],["Ready",w(h.messages_ready)],["Queues",w(f.queues)],["Connections",w(f.connections)],["Consumers",
w(f.consumers)]]})]})}),de()&&n("div",{class:"columns",children:[n(Y,{title:"Rates",...p,format:le,lines:[["published","Published"],["delivered","Delivered"],["\
acknowledged","Acknowledged"]]}),n(Y,{title:"Backlog",...p,format:$e,lines:[["ready","Ready"],["unacknowledged","Unacknowledged"]]})]}),n(P,{title:"Waiting long\
est",actions:n("a",{href:"#/queues",children:"All queues"}),children:n(O,{from:i,children:()=>n(ie,{columns:Pt(!1),rows:[...new Set([...l,...a])].slice(0,5),empty:n(
T,{icon:"good",title:"No message is waiting"})})})}),de()&&n("div",{class:"columns three",children:[n(Y,{title:"Latency",note:"time in a queue",...p,format:ne,lines:[
["wait_median","Median"],["wait_99","99th percentile"]]}),n(Y,{title:"Memory",note:s&&`limit ${G(s.memory.limit_bytes)}`,...p,format:G,lines:[["memory","Message\
s"],["resident","Process"]]}),n(Y,{title:"Disk",note:s&&`${G(s.store.disk_free_bytes)} free`,...p,format:G,lines:[["disk_used","Used"]]})]})]})}function zo({status:e,
stuck:t}){if(e?.alarms.length){let s=r=>["memory","disk","store_failed"].includes(r)?"bad":"warn";return n(_,{children:e.alarms.map(({kind:r,detail:i})=>n(V,{tone:s(
r),title:`${ee(r)} alarm${s(r)==="bad"?": producers are held up":""}.`,children:[ee(i),"."]}))})}if(e&&!e.serving)return n(V,{tone:"warn",title:"Not serving cli\
ents.",children:"The broker is starting or stopping."});if(t.length>0){let s=t.slice(0,3).map(r=>r.name).join(", ")+(t.length>3?"\u2026":"");return n(V,{tone:"w\
arn",title:`${j(t.length,"queue")} ${t.length>1?"are":"is"} stuck.`,children:["Consumers are finishing nothing in ",s,"."]})}let o=e?.links.filter(s=>s.state===
"down").length;return o?n(V,{tone:"warn",title:`${j(o,"link")} down.`,children:n("a",{href:"#/links",children:"See why"})}):n(V,{tone:"good",title:"Healthy.",children:e?
"No alarms, and no queue is stuck.":"None of your queues is stuck."})}function Fn(){let e=Z(),t=ot("administrator","policymaker"),o=r=>t&&n(_,{children:[n(b,{kind:"quiet",onClick:()=>In([r.vhost],r),children:"Edit"}),n(b,{kind:"qu\
iet",onClick:()=>Go(r),children:"Delete"})]}),s=[{title:"Policy",sort:"name",cell:r=>n("span",{class:"name",children:r.name})},...He(e.length>1),{title:"Pattern",
cell:r=>n("code",{children:r.pattern})},{title:"Applies to",kind:"extra",cell:r=>r["apply-to"]},{title:"Definition",kind:"extra",cell:r=>n(oe,{of:r.definition})},
{title:"Priority",sort:"priority",kind:"number extra",cell:r=>r.priority},{title:"Actions",kind:"buttons",cell:o}];return n(A,{title:"Policies",about:"Settings \
that reach queues and exchanges by name. The match with the highest priority applies.",actions:t&&n(b,{kind:"primary",disabled:!e.length,onClick:()=>In(e),children:"\
New policy"}),children:n(P,{children:n(F,{address:"policies",search:"policies",vhosts:e,columns:s,empty:n(T,{icon:"policies",title:"No policies yet",children:"O\
ne can give many queues a length limit or a dead-letter exchange."})})})})}function In(e,t){$({title:t?`Edit ${t.name}`:"New policy",text:"It applies at once. A\
 limit on length or age discards the messages that are over it.",action:"Save",fields:[...t?[]:[{name:"name",label:"Name"}],he(e),{name:"pattern",label:"Pattern",
value:t?.pattern,hint:"A regular expression, such as ^orders\\."},{name:"apply-to",label:"Applies to",value:t?.["apply-to"],options:["queues","exchanges","all",
"classic_queues","quorum_queues"]},{name:"priority",label:"Priority",kind:"number",value:`${t?.priority??0}`},re("definition","Definition",'Such as {"max-length\
": 10000, "dead-letter-exchange": "dead"}',t?.definition)],async submit({text:o,json:s}){let r={pattern:o("pattern"),"apply-to":o("apply-to"),priority:o("priori\
ty"),definition:s("definition")};return await S("PUT",C`policies/${o("vhost")}/${t?.name??o("name")}`,r),"Saved the policy"}})}function Go({vhost:e,name:t}){$({
title:`Delete policy ${t}?`,text:"What it matches goes back to its own arguments, or to the next policy.",action:"Delete",destroys:!0,submit:()=>S("DELETE",C`policies/${e}/${t}`).
then(()=>`Deleted policy ${t}`)})}var Bt=25;function Me(e){let t=e.properties.headers?.["x-death"];return Array.isArray(t)&&t[0]instanceof Object?t[0]:void 0}function Un({queue:e}){let t=C`pillarbox/queues/${e.
vhost}/${e.name}`,[o,s]=L([]),[r,i]=L(0),[a,l]=L([]),[m,p]=L(),u=N(`${t}/messages?count=${Bt}&after=${o.at(-1)??""}&round=${r}`,0),h=u.value??[],f=h.find(d=>d.id===
m)??h[0],c=h.filter(d=>a.includes(d.id)),g=c.map(d=>d.id);z(()=>l([]),[o]);let M=(d,k,U)=>S("POST",`${t}/${d}`,{ids:g,to:U}).then(J=>Qn(k,J)),y=j(g.length,"mess\
age"),x="Each goes to the back of the queue in which it last died.",E=n(_,{children:[n(b,{disabled:!c.length||!c.every(Me),onClick:()=>$({title:`Replay ${y}?`,text:x,
action:"Replay",submit:()=>M("replay","Replayed")}),children:"Replay"}),n(b,{disabled:!c.length,onClick:()=>$({title:`Move ${y}`,fields:[{name:"to",label:"To qu\
eue"}],action:"Move",submit:({text:d})=>M("move","Moved",d("to"))}),children:"Move"}),n(b,{kind:"danger",disabled:!c.length,onClick:()=>$({title:`Delete ${y}?`,
text:"This cannot be undone.",action:"Delete",destroys:!0,submit:()=>M("delete","Deleted")}),children:"Delete"}),h.some(Me)&&n(b,{kind:"primary",onClick:()=>$({
title:"Replay all dead letters?",text:`${e.name} holds ${j(e.messages_ready,"message")}. ${x}`,action:"Replay",submit:()=>Ko(t,e.messages_ready)}),children:"Rep\
lay all"})]});return n(P,{children:[n("div",{class:"toolbar",children:[n("label",{class:"check",children:[n("input",{type:"checkbox","aria-label":"Choose all on\
 this page",checked:c.length>0&&c.length===h.length,onChange:d=>l(d.currentTarget.checked?h.map(k=>k.id):[])}),c.length?`${c.length} chosen`:`${w(e.messages_ready)}\
 ready`]}),n(b,{kind:"quiet",onClick:()=>i(r+1),children:"Refresh"}),n("div",{class:"actions",children:E})]}),n(O,{from:u,children:()=>f?n("div",{class:"browser",
children:[n("ol",{"aria-label":"Messages",children:h.map((d,k)=>{let U=o.length*Bt+k+1,J=v=>l(v?[...g,d.id]:g.filter(R=>R!==d.id));return n("li",{class:d===f?"o\
pen":"",children:[n("input",{type:"checkbox","aria-label":`Choose message ${U}`,checked:g.includes(d.id),onChange:v=>J(v.currentTarget.checked)}),n("button",{type:"\
button","aria-pressed":d===f,onClick:()=>p(d.id),children:[n("span",{children:[n("span",{class:"faint",children:U})," ",n("b",{children:d.routing_key||"(no key)"}),
d.redelivered&&n(D,{tone:"warn",children:"Redelivered"}),Me(d)&&n(D,{tone:"bad",children:te(Me(d)?.reason)}),n("small",{children:ne(d.age_ms/1e3)})]}),n("samp",
{children:d.payload_encoding==="string"?d.payload.slice(0,120)||"(empty)":`${G(d.payload_bytes)} of binary`})]})]},d.id)})}),n(Wo,{message:f,save:()=>Jo(t,f,h[h.
indexOf(f)-1]?.id??o.at(-1))},f.id)]}):n(T,{title:o.length?"No more messages":"No message is waiting",children:"Those that a consumer holds show here once it re\
turns them."})}),n("footer",{class:"toolbar",children:[n("span",{class:"faint",children:"Browsing consumes nothing, and keeps the order."}),n(b,{disabled:!o.length,
onClick:()=>s(o.slice(0,-1)),children:"Previous"}),n(b,{disabled:!f||o.length*Bt+h.length>=e.messages_ready,onClick:()=>s([...o,h.at(-1).id]),children:"Next"})]})]})}
function Hn({payload:e,payload_encoding:t}){return t==="string"?new TextEncoder().encode(e):Uint8Array.from(atob(e),o=>o.charCodeAt(0))}function Wo({message:e,save:t}){
let o=Hn(e),s=e.payload_encoding==="string"?pn(e.payload):null,[r,i]=L(s?"json":e.payload_encoding==="string"?"text":"hex"),{headers:a={},...l}=e.properties,m=u=>Object.
entries(u).map(([h,f])=>[h,te(f)]),p=Me(e);return n("article",{"aria-label":"Message",children:[n("div",{class:"actions",children:[n(at,{label:"Show the body as",
options:[["text","Text"],["json","JSON"],["hex","Hex"]],value:r,onChange:i}),n("span",{class:"faint",children:[o.length<e.payload_bytes&&`first ${G(o.length)} o\
f `,G(e.payload_bytes)]}),n(b,{kind:"quiet",onClick:t,children:"Download"})]}),n("pre",{class:r,tabIndex:0,"aria-label":"Body",children:r==="hex"?mn(o):r==="tex\
t"?new TextDecoder().decode(o):s??n("span",{class:"faint",children:"This is not valid JSON."})}),n("h3",{children:"Delivery"}),n(ce,{of:[["exchange",ge(e.exchange)],
["routing key",e.routing_key],...p?m({"died in":`${te(p.queue)} (${te(p.reason)}, ${te(p.count)}\xD7)`}):[],...m(l)]}),Object.keys(a).length>0&&n(_,{children:[n(
"h3",{children:"Headers"}),n(ce,{of:m(a)})]})]})}async function Jo(e,t,o=""){let s=await ye(`${e}/messages?count=1&after=${o}&truncate=${t.payload_bytes}`).catch(
()=>[]);s[0]?.id===t.id?Se("message.bin",Hn(s[0])):Ee("The queue has changed: refresh, and try again")}function Qn(e,t){let o=`${e} ${j(t.done,"message")}${t.gone?
`; ${w(t.gone)} had already left the queue`:""}`;if(t.problems.length)throw new Error(`${o}. ${w(t.problems.length)} stayed: ${t.problems[0]}`);return o}async function Ko(e,t){
let o={done:0,gone:0,problems:[]};for(let[s,r]=[0,""];s<t;){let i=await ye(`${e}/messages?count=${Math.min(100,t-s)}&truncate=0&after=${r}`);if(i.length===0)break;
let a=await ye(`${e}/replay`,{ids:i.filter(Me).map(l=>l.id)});[o.done,o.gone,s,r]=[o.done+a.done,o.gone+a.gone,s+i.length,i.at(-1).id],o.problems.push(...a.problems)}
return wt(),Qn("Replayed",o)}var Zo=[["","Summary"],["messages","Messages"],["bindings","Bindings"]];function jn({vhost:e,name:t,tab:o=""}){let s=C`queues/${e}/${t}`,r=N(s,2),i=r.value,a=i&&
n(_,{children:[n(St,{queue:i}),n(fe,{of:{[`vhost ${e}`]:!0,durable:i.durable,exclusive:i.exclusive,"auto-delete":i.auto_delete}})]});return n(A,{title:t,parent:"\
Queues",about:a,actions:i&&n(_,{children:[n(b,{onClick:()=>Nt(e,"",t),children:"Publish"}),n(b,{kind:"danger",onClick:()=>es(i),children:"Purge"}),n(b,{kind:"da\
nger",onClick:()=>ts(i),children:"Delete queue"})]}),children:n(O,{from:r,children:m=>n(_,{children:[Ue(m)&&n(Yo,{queue:m}),n("nav",{class:"tabs","aria-label":"\
Queue",children:Zo.map(([p,u])=>n("a",{href:`#/${s}/${p}`,"aria-current":p===o?"page":void 0,children:u}))}),o==="messages"?n(Un,{queue:m}):o==="bindings"?n(Qe,
{title:"Bindings",vhost:e,address:`${s}/bindings`,queue:t}):n(Xo,{queue:m,address:s})]})})})}function Yo({queue:e}){let t=e.message_stats.redeliver_details.rate;
return t>0?n(V,{tone:"warn",title:"Messages keep coming back.",children:["Consumers take ",le(t)," and return them all. The first in the queue is the likely cau\
se."]}):n(V,{tone:"warn",title:"Consumers have stopped acknowledging.",children:["They hold ",j(e.messages_unacknowledged,"message"),". Close their connections \
to bring those back to the front."]})}function Xo({queue:e,address:t}){let o=N(`pillarbox/history/${t}`).value,s=e.oldest_message_age_ms,r=Object.entries(e.discarded).
filter(([,i])=>i>0);return n(_,{children:[n(it,{of:[["Ready",w(e.messages_ready)],["Unacknowledged",w(e.messages_unacknowledged)],["Oldest message",s===null?"\u2014":
ne(s/1e3)],["Size",G(e.message_bytes_ready)],["Consumers",w(e.consumers)],["Dead-lettered",w(e.dead_lettered)]]}),n("div",{class:"columns",children:[n(Y,{title:"\
Rates",series:o,span:1800,format:le,lines:[["published","In"],["delivered","Delivered"],["acknowledged","Acknowledged"]]}),n(Y,{title:"Backlog",series:o,span:1800,
format:$e,lines:[["ready","Ready"],["unacknowledged","Unacknowledged"]]})]}),n(P,{title:"Consumers",children:n(ie,{columns:Mt,rows:e.consumer_details?.slice(0,100)??
[],empty:n(T,{icon:"consumers",title:"Nobody is consuming"})})}),n(P,{title:"Settings",children:n(ce,{of:[["Type",e.type],["Arguments",n(oe,{of:e.arguments})],[
"Policy",e.policy&&n(_,{children:[e.policy," ",n(oe,{of:e.effective_policy_definition??{}})]})],["Memory",G(e.memory)],["Discarded",r.map(([i,a])=>`${ee(i)}: ${w(
a)}`).join(" \xB7 ")||null]]})})]})}function es({vhost:e,name:t,messages_ready:o}){$({title:`Purge ${t}?`,text:`This discards every ready message, of which ther\
e are ${w(o)} now. It cannot be undone.`,action:"Purge",destroys:!0,submit:()=>S("DELETE",C`queues/${e}/${t}/contents`).then(()=>`Purged ${t}`)})}function ts({vhost:e,
name:t,messages:o}){$({title:`Delete ${t}?`,text:`The queue goes with its ${j(o,"message")} and its bindings, and its consumers are cancelled. It cannot be undo\
ne.`,action:"Delete",destroys:!0,async submit(){return await S("DELETE",C`queues/${e}/${t}`),location.hash="#/queues",`Deleted queue ${t}`}})}var[mt,Ne]=[176,44],[ns,Lt,dt]=[416,58,24];function Vn(e){let t=new Map,o=(h,f)=>{let c=`${f} ${h}`;return t.get(c)??t.set(c,{name:h,isQueue:f,x:0,y:0}).get(c)},
s=[];for(let h of e.toSorted((f,c)=>f.from.localeCompare(c.from)||f.to.localeCompare(c.to))){let[f,c]=[o(h.from,!1),o(h.to,h.toQueue)];s.some(g=>g.from===f&&g.to===
c)||s.push({from:f,to:c,labels:[]}),h.label&&s.find(g=>g.from===f&&g.to===c)?.labels.push(h.label)}let r=[...t.values()],i=new Set,a=dt,l=(h,f)=>{let c=s.filter(
g=>g.from===h&&g.to!==h&&!i.has(g.to)).map(g=>g.to);[h,...c].forEach(g=>i.add(g)),c.forEach(g=>l(g,f+1)),h.x=dt+f*ns,h.y=c.length?(c[0].y+c.at(-1).y)/2:(a+=Lt)-
Lt},m=r.filter(h=>!s.some(f=>f.to===h)),p=h=>pt([h],s,"from","to").size,u=m.map(h=>({root:h,size:p(h)})).sort((h,f)=>f.size-h.size);for(let h of[...u.map(({root:f})=>f),
...r.filter(f=>!f.isQueue)])i.has(h)||(l(h,0),a+=dt);return{nodes:r,edges:s,width:Math.max(...r.map(({x:h})=>h))+mt+dt,height:a-(Lt-Ne)}}function pt(e,t,o,s){let r=new Set(
e);for(let i of r)t.forEach(a=>a[o]===i&&r.add(a[s]));return r}var Gn=500,Dt=`page=1&page_size=${Gn}`;function Wn({firstVhost:e,firstExchange:t}){let o=Z(),[s,r]=L(e),i=s??o[0],a=o.map(l=>[l,l]);return n(A,{title:"Routing",
about:"Type a key to see which queues a message would reach. Nothing is sent.",actions:o.length>1&&n(qe,{label:"Vhost",options:a,value:i??"",onChange:r}),children:i!==
void 0&&n(os,{vhost:i,first:i===e?t:void 0},i)})}function os({vhost:e,first:t}){let o=N(C`exchanges/${e}?`+`${Dt}&sort=bindings&sort_reverse=true`,10).value?.items??
[],[s,r]=L(t),[i,a]=L(),[l,m]=L(""),p=s??o[0]?.name,u=N(C`bindings/${e}?`+`${Dt}&declared=true`,10),h=p===""||(u.value?.total_count??0)>Gn,f=N(h&&p!==void 0?`${Te(
e,p)}/bindings/source?${Dt}`:null,10),{reached:c,problem:g}=ss(e,p,Oe(i),Oe(l)),M=o.map(y=>[y.name,ge(y.name)]).sort();return n(P,{children:[n("div",{class:"too\
lbar",children:[n(qe,{label:"Exchange",options:M,value:p??"",onChange:r}),n("input",{type:"search",class:"grow","aria-label":"Routing key",placeholder:"Routing \
key, such as orders.eu.created",spellcheck:!1,autocapitalize:"off",value:i??"",onInput:y=>a(y.currentTarget.value)}),n("input",{type:"text",class:"grow","aria-l\
abel":"Headers",placeholder:'Headers, such as {"region": "eu"}',spellcheck:!1,value:l,onInput:y=>m(y.currentTarget.value)})]}),n("p",{class:"verdict","aria-live":"\
polite",children:[g??(c?c.length?`Reaches ${j(c.length,"queue")}:`:"Reaches no queue.":"Choose an exchange, and type a key."),c?.slice(0,30).map(y=>n(_,{children:[
" ",n(ve,{vhost:e,name:y})]}))]}),n(O,{from:h?f:u,children:({items:y,total_count:x})=>y.length===0?n(T,{icon:"routing",title:"No bindings yet",children:"Bind a \
queue to an exchange, and it shows here."}):n(_,{children:[n(rs,{vhost:e,bindings:y,exchanges:o,source:p,reached:c,pick:r}),h&&n("footer",{class:"toolbar faint",
children:["This exchange alone: ",w(y.length)," of its ",j(x,"binding"),"."]})]})})]})}function ss(e,t,o,s){let[r,i]=[];try{r=Et(s,"headers")}catch(u){i=u.message}
let l=r&&t!==void 0&&(o!==void 0||s!=="")?C`pillarbox/route/${e}/${t||"amq.default"}`:null,{value:m,error:p}=N(l,10,{routing_key:o??"",headers:r});return{reached:m?.
queues,problem:i??p?.message}}var zn=(e,t)=>e.length>t?`${e.slice(0,t-1)}\u2026`:e;function rs({vhost:e,bindings:t,exchanges:o,source:s,reached:r,pick:i}){let a=({
routing_key:d,arguments:k})=>[d,...Object.entries(k).map(([U,J])=>`${U}=${te(J)}`)].filter(Boolean).join(" "),l=o.filter(d=>typeof d.arguments["alternate-exchan\
ge"]=="string"),{nodes:m,edges:p,width:u,height:h}=Vn([...t.map(d=>({from:d.source,to:d.destination,toQueue:d.destination_type==="queue",label:a(d)})),...l.map(
d=>({from:d.name,to:te(d.arguments["alternate-exchange"]),toQueue:!1,label:"otherwise"}))]),f=m.filter(d=>d.isQueue&&r?.includes(d.name)),c=pt(m.filter(d=>!d.isQueue&&
d.name===s),p,"from","to"),g=pt(f,p,"to","from"),M=d=>f.includes(d)||c.has(d)&&g.has(d),y=d=>d?"lit":r?"dim":"",x=({from:d,to:k,labels:U})=>{let[J,v,R,q]=[d.x+mt,
d.y+Ne/2,k.x,k.y+Ne/2],K=J+56,se=p.filter(Q=>Q.to===k&&Q.labels.length).findIndex(Q=>Q.from===d);return n("g",{class:`edge ${y(M(d)&&M(k))}`,children:[n("title",
{children:U.join(`
`)}),n("path",{d:`M${J} ${v}C${K} ${v} ${K-20} ${q} ${K+36} ${q}H${R}m-6 -4l6 4-6 4`}),se<2&&n("text",{x:R-14,y:q+(se>0?16:-7),"text-anchor":"end",children:zn(U.
join(", "),20)})]})},E=d=>n("a",{class:`node ${y(M(d))} ${!d.isQueue&&d.name===s?"source":""}`,href:d.isQueue?C`#/queues/${e}/${d.name}`:"#/routing",onClick:k=>d.
isQueue||(k.preventDefault(),i(d.name)),children:[n("title",{children:ge(d.name)}),n("rect",{x:d.x,y:d.y,width:mt,height:Ne,rx:d.isQueue?6:Ne/2}),n("text",{x:d.
x+18,y:d.y+19,children:zn(ge(d.name),20)}),n("text",{x:d.x+18,y:d.y+34,class:"kind",children:d.isQueue?"queue":`${o.find(k=>k.name===d.name)?.type??""} exchange`})]});
return n("div",{class:"scroll graph",children:n("svg",{width:u,height:h,role:"group","aria-label":"Exchanges, bindings and queues",children:[p.toSorted((d,k)=>+M(
d.to)-+M(k.to)).map(x),m.map(E)]})})}var is=[{title:"Address",cell:e=>n("code",{children:e.address})},{title:"Role",cell:e=>e.role},{title:"Transport",cell:e=>e.tls?n(D,{tone:"good",children:"TLS"}):
n(D,{tone:"warn",children:e.sctp?"SCTP, unencrypted":"Unencrypted"})},{title:"Connections",kind:"number extra",cell:e=>w(e.connections)},{title:"Refused",kind:"\
number extra",cell:e=>w(e.refused)}];function Jn(){let e=N("pillarbox/status"),t=N("pillarbox/system",60),o=t.value&&ae()&&n(_,{children:[n(b,{onClick:ls,children:"\
Roll back"}),n(b,{kind:"primary",onClick:as,children:"Install an update"})]});return n(A,{title:"System",about:e.value&&`Pillarbox ${e.value.version} \xB7 up ${ne(
e.value.uptime_seconds)}`,actions:ae()&&n(_,{children:[n(b,{onClick:cs,children:"Export definitions"}),n(b,{onClick:us,children:"Import definitions"})]}),children:[
t.value?.status.notices.map(s=>n(V,{tone:"warn",title:s})),n(P,{title:"Appliance",actions:o,children:t.error?.word==="no_appliance"?n(T,{icon:"system",title:"Th\
is is not an appliance",children:"Update it the way that it was installed, such as with the package manager."}):n(O,{from:t,children:({status:s})=>n(ce,{of:[["N\
ame",s.hostname],["Version",n(_,{children:[s.version," ",s.on_trial&&n(D,{tone:"warn",children:"On trial"})]})],["System",`Slot ${s.slot}, root ${s.root_hash.slice(
0,12)}`],["Addresses",Object.entries(s.addresses).map(([r,i])=>`${r}: ${i.join(" ")}`).join(" \xB7 ")],["SSH key",s.ssh_fingerprint]]})})}),n(P,{title:"Client p\
orts",children:n(O,{from:e,children:({listeners:s})=>n(ie,{columns:is,rows:s,empty:n(T,{title:"No ports are open"})})})})]})}var Kn=e=>e.notes.join(" ");function as(){
$({title:"Install an update",text:"The signature is checked, the idle slot is written, and the appliance reboots, which cuts off every client. If the new versio\
n does not come up healthy, this one comes back.",action:"Install and reboot",destroys:!0,fields:[{name:"bundle",label:"A pillarbox.update file",kind:"file"}],submit:({
file:e})=>S("POST","pillarbox/system/update",e("bundle")).then(Kn)})}function ls(){$({title:"Roll back?",text:"The appliance reboots into the version before the\
 last update, which cuts off every client.",action:"Roll back and reboot",destroys:!0,submit:()=>S("POST","pillarbox/system/rollback").then(Kn)})}function cs(){
an("definitions").then(e=>Se("definitions.json",e),e=>Ee(e.message))}function us(){$({title:"Import definitions",text:"The file applies whole or not at all. It \
replaces the users, permissions and policies that it names.",action:"Import",fields:[{name:"file",label:"An export of Pillarbox or RabbitMQ",kind:"file"}],submit:({
file:e})=>S("POST","definitions",e("file")).then(()=>"Imported the definitions")})}var Yn="With commas: administrator, monitoring, policymaker or management. Applications need none.",Xn=e=>e.tags.length?n(fe,{of:Object.fromEntries(e.tags.map(t=>[
t,!0]))}):n(I,{});function eo(){let e=N("permissions").value??[],t=r=>e.filter(i=>i.user===r.name).map(i=>i.vhost).join(", ");return n(A,{title:"Users",actions:n(
b,{kind:"primary",onClick:()=>$({title:"New user",action:"Create user",fields:[{name:"name",label:"Name"},{name:"password",label:"Password",kind:"password",optional:!0,
hint:"With none, the user logs in by certificate only."},{name:"tags",label:"Tags",optional:!0,hint:Yn}],async submit({text:r}){let i=C`users/${r("name")}`;if(await ye(
i).catch(()=>null))throw new Error(`There is already a user named ${r("name")}`);return await S("PUT",i,{password:r("password"),tags:r("tags")}),location.hash=`\
#/${i}`,`Created user ${r("name")}`}}),children:"New user"}),children:n(P,{children:n(F,{address:"users",search:"users",columns:[{title:"User",sort:"name",cell:({
name:r})=>n("a",{class:"name",href:C`#/users/${r}`,children:r})},{title:"Tags",cell:Xn},{title:"Vhosts",kind:"extra",cell:r=>t(r)||n(I,{})},{title:"Logs in with",
kind:"extra",cell:r=>r.has_password?"Password or certificate":"Certificate only"}],empty:n(T,{title:"No users"})})})})}function to({name:e}){let t=C`users/${e}`,
o=N(t),s=l=>$({title:`Edit ${e}`,action:"Save",fields:[{name:"tags",label:"Tags",optional:!0,hint:Yn,value:l.tags.join(", ")},{name:"password",label:"New passwo\
rd",kind:"password",optional:!0,hint:"Leave it empty to keep the old one."}],submit:({text:m})=>S("PUT",t,{tags:m("tags"),password:m("password")||void 0}).then(
()=>`Saved ${e}`)}),r=()=>$({title:`Delete ${e}?`,text:`The user's connections are closed at once.${e===nt()?.user?" This is you: you will be logged out.":""}`,
action:"Delete",destroys:!0,async submit(){return await S("DELETE",t),location.hash="#/users",`Deleted user ${e}`}}),i=o.value,a=i&&n(_,{children:[n(b,{onClick:()=>s(
i),children:"Edit"}),n(b,{kind:"danger",onClick:r,children:"Delete user"})]});return n(A,{title:e,parent:"Users",about:i?.tags.length?Xn(i):null,actions:a,children:n(
O,{from:o,children:()=>n(_,{children:[n(Zn,{user:e,isTopic:!1}),n(Zn,{user:e,isTopic:!0})]})})})}function Zn({user:e,isTopic:t}){let o=Z(),[s,r]=t?["topic-permi\
ssions","topic permission"]:["permissions","permission"],i=[t?"exchange":"configure","write","read"],a=u=>$({title:`Set a ${r}`,text:`Patterns are regular expre\
ssions for ${t?"routing keys":"the names of queues and exchanges"}. An empty one allows nothing.`,action:"Save",fields:[he(u?[u.vhost]:o),...i.map(h=>({name:h,label:ee(
h),optional:h!=="exchange",value:u?.[h]??(h==="exchange"?"amq.topic":".*")}))],async submit({text:h}){return await S("PUT",C`${s}/${h("vhost")}/${e}`,Object.fromEntries(
i.map(f=>[f,h(f)]))),`Saved the ${r}`}}),l=({vhost:u,exchange:h})=>$({title:`Remove this ${r}?`,text:t?`${e} may then use any key on ${h}.`:`${e} is cut off fro\
m vhost ${u} at once.`,action:"Remove",destroys:!0,submit:()=>S("DELETE",C`${s}/${u}/${e}`+(t?C`/${h}`:"")).then(()=>`Removed the ${r}`)}),m=[{title:"Vhost",cell:u=>u.
vhost},...i.map(u=>({title:ee(u),cell:h=>h[u]?n("code",{children:h[u]}):n(I,{})})),{title:"Actions",kind:"buttons",cell:u=>n(_,{children:[n(b,{kind:"quiet",onClick:()=>a(
u),children:"Edit"}),n(b,{kind:"quiet",onClick:()=>l(u),children:"Remove"})]})}],p=t?"Any routing key is allowed":"This user cannot connect to any vhost yet";return n(
P,{title:ee(`${r}s`),actions:n(b,{onClick:()=>a(),children:["Add ",r]}),children:n(F,{address:C`users/${e}/${s}`,columns:m,empty:n(T,{icon:"certificates",title:p})})})}var ds=[{title:"Vhost",sort:"name",cell:e=>n("span",{class:"name",children:e.name})},{title:"Description",kind:"extra",cell:e=>e.description||n(I,{})},{title:"M\
essages",sort:"messages",kind:"number",cell:e=>w(e.messages)},{title:"In",kind:"number extra",cell:e=>ue(e.message_stats.publish_details)},{title:"Out",kind:"nu\
mber extra",cell:e=>ue(e.message_stats.deliver_get_details)},{title:"Actions",kind:"buttons",cell:e=>n(b,{kind:"quiet",onClick:()=>ps(e),children:"Delete"})}];function no(){
return n(A,{title:"Vhosts",about:"Each has its own queues, exchanges and permissions.",actions:n(b,{kind:"primary",onClick:ms,children:"New vhost"}),children:n(
P,{children:n(F,{address:"vhosts",search:"vhosts",columns:ds,empty:n(T,{icon:"vhosts",title:"No vhosts"})})})})}function ms(){$({title:"New vhost",action:"Creat\
e vhost",fields:[{name:"name",label:"Name"},{name:"description",label:"Description",optional:!0}],submit:({text:e})=>S("PUT",C`vhosts/${e("name")}`,{description:e(
"description")}).then(()=>`Created vhost ${e("name")}`)})}function ps({name:e,messages:t}){$({title:`Delete vhost ${e}?`,text:`All its queues, exchanges and pol\
icies go, with ${j(t,"message")}. It cannot be undone.`,fields:[{name:"name",label:"Type its name to go ahead"}],action:"Delete",destroys:!0,async submit({text:o}){
if(o("name")!==e)throw new Error("That is not its name");return await S("DELETE",C`vhosts/${e}`),`Deleted vhost ${e}`}})}var oo=[{name:"overview",title:"Overview",page:()=>n(qn,{})},{name:"queues",title:"Queues",heading:"Messaging",page:(e,t,o)=>t?n(jn,{vhost:e,name:t,tab:o}):n(xn,
{})},{name:"exchanges",title:"Exchanges",page:(e,t)=>t?n(Bn,{vhost:e,name:t}):n(Nn,{})},{name:"routing",title:"Routing",page:(e,t)=>n(Wn,{firstVhost:e,firstExchange:t})},
{name:"connections",title:"Connections",page:e=>e?n(En,{name:e}):n($n,{})},{name:"consumers",title:"Consumers",page:()=>n(Tn,{})},{name:"policies",title:"Polici\
es",heading:"Administration",page:()=>n(Fn,{})},{name:"users",title:"Users",allowed:ae,page:e=>e?n(to,{name:e}):n(eo,{})},{name:"vhosts",title:"Vhosts",allowed:ae,
page:()=>n(no,{})},{name:"certificates",title:"Certificates",allowed:ae,page:()=>n(_n,{})},{name:"links",title:"Links",allowed:de,page:()=>n(An,{})},{name:"grou\
p",title:"HA group",allowed:de,page:()=>n(Ln,{})},{name:"system",title:"System",allowed:de,page:()=>n(Jn,{})}];function hs(){try{return(location.hash.slice(2)||
"overview").split("/").map(decodeURIComponent)}catch{return[]}}function fs(){let e=document.documentElement.dataset,t=e.theme?e.theme==="dark":matchMedia("(pref\
ers-color-scheme: dark)").matches;localStorage.setItem("theme",e.theme=t?"light":"dark")}function gs({user:e}){rt(window,"hashchange");let[t,...o]=hs(),s=JSON.stringify(
[t,...o.slice(0,2)]),[r,i]=L(!1),a=be(null),l=N("whoami").error;z(()=>{i(!1),a.current?.focus({preventScroll:!0}),scrollTo(0,0)},[s]);let m=oo.find(p=>p.name===
t);return n(_,{children:[n("aside",{class:r?"open":"",children:[n("header",{children:[n("a",{class:"brand",href:"#/overview",children:[n("img",{src:"console/ico\
n.svg",alt:""}),"Pillarbox"]}),n("button",{type:"button",class:"bare menu","aria-label":"Menu","aria-expanded":r,onClick:()=>i(!r),children:n(me,{name:"menu"})})]}),
n("nav",{"aria-label":"Sections",children:oo.filter(p=>p.allowed?.()??!0).map(p=>n(_,{children:[p.heading&&n("p",{children:p.heading}),n("a",{href:`#/${p.name}`,
"aria-current":p===m?"page":void 0,onClick:()=>i(!1),children:[n(me,{name:p.name}),p.title]})]}))}),n("footer",{children:[n("span",{children:e}),n("button",{type:"\
button",class:"bare","aria-label":"Switch theme",title:"Switch theme",onClick:fs,children:n(me,{name:"theme"})}),n("button",{type:"button",class:"bare","aria-la\
bel":"Log out",title:"Log out",onClick:()=>un().catch(p=>Ee(p.message)),children:n(me,{name:"leave"})})]})]}),n("main",{ref:a,tabIndex:-1,children:[l&&n(V,{tone:"\
bad",title:`${l.message}.`,children:"What you see may be out of date. Trying again\u2026"}),m?m.page(...o):n(T,{icon:"search",title:"There is no such page"})]},
s),n(fn,{})]})}function _s(){let e=nt();Gt(e?n(gs,{user:e.user}):n(On,{}),document.body)}addEventListener("keydown",e=>{e.key!=="/"||e.target.closest("input, te\
xtarea, select, dialog")||(e.preventDefault(),document.querySelector("input[type=search]")?.focus())});document.documentElement.dataset.theme=localStorage.getItem(
"theme")??"";we.addEventListener("session",_s);ln();
